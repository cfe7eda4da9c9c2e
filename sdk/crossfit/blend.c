#include <elsewise/sdk/folds.h>
#include <elsewise/sdk/regression.h>

#include <elsewise/sdk/rows.h>
#include <elsewise/sdk/statistics.h>
#include <math.h>

/* Each weight's prior is normal, with a standard deviation of 1. Intercepts are all but free. */
static const double WEIGHT_PENALTY = 1, INTERCEPT_PENALTY = 1e-2;

static const double LEAST_CHANCE = 1e-4;

typedef struct {
    const ew_rows *rows;
    const ew_blend *blend;
    const double *predictions;
    int64_t arms, active_count, active[EW_MOST_BLENDED];
    double *centres; /* of each arm's outcomes; 0 if they are binary */
    double noise, weight_scale;
} weighing;

static double on_link_scale(const ew_blend *blend, double prediction) {
    const double chance = fmin(fmax(prediction, LEAST_CHANCE), 1 - LEAST_CHANCE);
    return blend->logistic ? log(chance / (1 - chance)) : prediction;
}

static double factual(const weighing *work, int64_t member, int64_t row) {
    return work->predictions[(member * work->rows->count + row) * work->arms +
                             work->rows->treatments[row]];
}

static double weight_at(const ew_rows *rows, int64_t row) {
    return isnan(rows->outcomes[row]) ? 0 : ew_weight_of(rows, row);
}

static double miss_at(const weighing *work, int64_t member, int64_t row) {
    const double outcome = work->rows->outcomes[row];
    return isnan(outcome) ? 0 : outcome - factual(work, member, row);
}

/* From the best member's errors: their size, and how many times fewer rows they are worth for
 * being uneven in weight and alike within a cluster. */
static ew_status measure_errors(const ew_host *host, weighing *work) {
    const ew_rows *rows = work->rows;
    const int64_t limit = ew_cluster_limit(rows->clusters, rows->count, 1);
    int64_t best = 0;
    double least = INFINITY, total = 0;
    for (int64_t member = 0; member < work->blend->count; member++) {
        double squares = 0;
        for (int64_t i = 0; i < rows->count; i++)
            squares += weight_at(rows, i) * pow(miss_at(work, member, i), 2);
        if (squares < least)
            least = squares, best = member;
    }
    for (int64_t i = 0; i < rows->count; i++)
        total += weight_at(rows, i);
    double *sums = EW_NEW(host, double, limit), apart = 0, together = 0;
    if (!sums)
        return EW_FAILED;
    for (int64_t i = 0; rows->clusters && i < rows->count; i++) {
        const double miss = weight_at(rows, i) * miss_at(work, best, i);
        sums[rows->clusters[i]] += miss;
        apart += miss * miss;
    }
    for (int64_t c = 0; c < limit; c++)
        together += sums[c] * sums[c];
    work->noise = work->blend->logistic || !(least > 0) ? 1 : sqrt(least / total);
    work->weight_scale =
        ew_weight_scale(rows->weights, rows->count) * (together > apart ? apart / together : 1);
    host->release(host, sums);
    return EW_OK;
}

static void find_centres(const weighing *work, double *totals) {
    for (int64_t i = 0; i < work->rows->count; i++) {
        const int32_t arm = work->rows->treatments[i];
        const double weight = weight_at(work->rows, i);
        totals[arm] += weight;
        if (weight > 0)
            work->centres[arm] +=
                (work->rows->outcomes[i] - work->centres[arm]) * weight / totals[arm];
    }
}

/* The design is the arm's dummy, and then the active members' predictions. */
static double blend_row(void *context, int64_t row, double *design, double *target) {
    const weighing *work = context;
    const int32_t arm = work->rows->treatments[row];
    const double centre = work->centres[arm];
    design[arm] = 1;
    for (int64_t k = 0; k < work->active_count; k++)
        design[work->arms + k] =
            (on_link_scale(work->blend, factual(work, work->active[k], row)) - centre) /
            work->noise;
    *target = (work->rows->outcomes[row] - centre) / work->noise;
    return work->weight_scale * weight_at(work->rows, row);
}

/* The member of the most negative weight goes, until there is none. */
static ew_status regress(const ew_host *host, weighing *work, ew_regression *fitted) {
    double *penalties = EW_NEW(host, double, work->arms + work->active_count);
    if (!penalties)
        return EW_FAILED;
    for (int64_t j = 0; j < work->arms + work->active_count; j++)
        penalties[j] = j < work->arms ? INTERCEPT_PENALTY * work->weight_scale : WEIGHT_PENALTY;
    for (;;) {
        const ew_regression_problem problem = {work->rows->count,
                                               work->arms + work->active_count,
                                               work->blend->logistic,
                                               penalties,
                                               blend_row,
                                               work};
        EW_TRY(ew_regression_fit(host, &problem, fitted));
        const double *weights = fitted->coefficients + work->arms;
        int64_t worst = 0;
        for (int64_t k = 1; k < work->active_count; k++)
            worst = weights[k] < weights[worst] ? k : worst;
        if (work->active_count == 0 || weights[worst] >= 0)
            return EW_OK;
        work->active[worst] = work->active[--work->active_count];
    }
}

ew_status ew_blend_fit(const ew_host *host, const ew_rows *rows, int64_t count,
                       const double *predictions, ew_blend *blend) {
    const int64_t arms = rows->schema->treatment_count;
    *blend = (ew_blend){count, rows->schema->outcome_kind == EW_OUTCOME_BINARY,
                        .intercepts = EW_NEW(host, double, arms)};
    weighing work = {rows, blend, predictions,
                     arms, count, .centres = EW_NEW(host, double, 2 * arms)};
    if (!blend->intercepts || !work.centres)
        return EW_FAILED;
    for (int64_t k = 0; k < count; k++)
        work.active[k] = k;
    if (!blend->logistic)
        find_centres(&work, work.centres + arms);
    EW_TRY(measure_errors(host, &work));
    ew_regression fitted;
    EW_TRY(regress(host, &work, &fitted));
    double total = 0;
    for (int64_t k = 0; k < work.active_count; k++)
        total += blend->weights[work.active[k]] = fitted.coefficients[arms + k];
    for (int64_t arm = 0; arm < arms; arm++)
        blend->intercepts[arm] =
            work.centres[arm] * (1 - total) + work.noise * fitted.coefficients[arm];
    return EW_OK;
}

double ew_blend_apply(const ew_blend *blend, int64_t arm, const double *predictions,
                      int64_t stride) {
    double sum = blend->intercepts[arm];
    for (int64_t k = 0; k < blend->count; k++)
        if (blend->weights[k] > 0)
            sum += blend->weights[k] * on_link_scale(blend, predictions[k * stride]);
    return blend->logistic ? ew_expit(sum) : sum;
}
