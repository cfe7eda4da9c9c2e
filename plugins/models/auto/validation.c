/* Cross-validation on observed outcomes. Every member runs the first fold; only those that it does
 * not rule out run the others. */
#include "validation.h"

#include <elsewise/sdk/fits.h>
#include <elsewise/sdk/folds.h>
#include <elsewise/sdk/forecast.h>
#include <elsewise/sdk/random.h>
#include <elsewise/sdk/rows.h>
#include <elsewise/sdk/scaling.h>
#include <math.h>
#include <stdatomic.h>
#include <string.h>

/* An arm that fewer clusters have keeps them all for fitting. Without clusters, each row is one. */
enum { LEAST_ARM_CLUSTERS = 4 };

/* More rows than this hardly change the weights. */
enum { MOST_ROWS = 65536 };

typedef struct {
    const member_rows *both;
    const ew_rows *rows; /* the robust ones */
    const member_list *members;
    uint64_t seed;
    double outcome_scale;
    int64_t *order; /* the `eligible` rows that may be held out, then the others */
    int64_t eligible, folds, first_fold;
    int in_use[MEMBER_LIMIT];
    held_out_errors held; /* in the order of `order` */
    atomic_llong fits_done;
    int64_t fits_planned; /* with those to all the rows, which follow */
} validation;

static int64_t fold_start(const validation *plan, int64_t fold) {
    return ew_rows_cut(plan->rows, plan->order, plan->eligible * fold / plan->folds);
}

static int32_t arm_of(const ew_rows *rows, int64_t row) {
    return rows->schema->treatment_kind == EW_TREATMENT_ARMS ? rows->treatments[row] : 0;
}

/* An effect needs both of its arms, so each arm counts equally however few rows it has. */
static ew_status order_rows(const ew_host *host, validation *plan) {
    const ew_rows *rows = plan->rows;
    const int64_t arms = rows->schema->treatment_count;
    int64_t *shuffled = EW_NEW(host, int64_t, rows->count + 2 * arms), kept = rows->count;
    EW_TRY(shuffled ? ew_rows_stratify(host, rows, plan->seed, shuffled) : EW_FAILED);
    int64_t *sizes = shuffled + rows->count, *units = sizes + arms;
    EW_TRY(ew_count_units(host, rows, units));
    for (int64_t row = 0; row < rows->count; row++)
        sizes[arm_of(rows, row)]++;
    for (int64_t first = 0, end; first < rows->count; first = end) {
        end = ew_cluster_end(rows, shuffled, first);
        int eligible = 1;
        for (int64_t i = first; i < end; i++)
            eligible &= units[arm_of(rows, shuffled[i])] >= LEAST_ARM_CLUSTERS;
        for (int64_t i = first; i < end; i++) {
            if (eligible)
                plan->held.importance[plan->eligible] =
                    ew_weight_of(rows, shuffled[i]) / sizes[arm_of(rows, shuffled[i])];
            plan->order[eligible ? plan->eligible++ : --kept] = shuffled[i];
        }
    }
    host->release(host, shuffled);
    return EW_OK;
}

typedef struct {
    const ew_fit *fit;
    uint64_t seed;
} candidate;

/* Each row's expected outcome under its own treatment. The query is factual if it has outcomes. */
static ew_status expect(const ew_host *host, const void *context, const ew_rows *rows,
                        double *means, double *noise) {
    const candidate *asked = context;
    ew_rows shown = ew_rows_covariates(rows);
    shown.treatments = rows->outcomes ? rows->treatments : NULL;
    shown.outcomes = rows->outcomes;
    const ew_query query = {sizeof query, .rows = &shown,
                            .asked = 1,   .treatments = rows->treatments,
                            .draws = 1,   .seed = asked->seed};
    return ew_models(host)->predict(host, asked->fit, &query,
                                    &(ew_draws){sizeof(ew_draws), 0, means, noise});
}

/* A model of hidden confounders predicts what assigning a treatment would do, and would lose to any
 * confounded regression on people who chose theirs. So it is told the treatment, but never the
 * outcome. */
static ew_status expect_given_treatment(const ew_host *host, const candidate *asked, double scale,
                                        ew_rows rows, double *means) {
    _Static_assert((int)QUERY_ROWS <= (int)EW_FORECAST_ROWS, "a block is forecast at once");
    double steps[QUERY_ROWS], forecasts[QUERY_ROWS], deviations[QUERY_ROWS];
    for (int64_t row = 0; row < rows.count; row++)
        steps[row] = scale;
    EW_TRY(ew_forecast_outcomes(
        host, &(ew_forecast){expect, asked, means, steps, forecasts, deviations}, rows));
    memcpy(means, forecasts, rows.count * sizeof *means);
    return EW_OK;
}

static double *variation_at(const validation *plan, int64_t row, int64_t arm, int64_t member) {
    const int64_t arms = plan->rows->schema->treatment_count;
    return plan->held.variations + (row * arms + arm) * plan->members->count + member;
}

static ew_status predict_arms(const ew_host *host, const validation *plan, int64_t member,
                              const ew_fit *fit, ew_rows rows, int64_t first, double *own) {
    const int64_t arms = rows.schema->treatment_count;
    double *means = EW_NEW(host, double, (rows.count * arms));
    EW_TRY(means ? ew_predict_means(host, fit, &rows, plan->seed, means) : EW_FAILED);
    for (int64_t i = 0; i < rows.count * arms; i++)
        *variation_at(plan, first + i / arms, i % arms, member) = means[i] / plan->outcome_scale;
    for (int64_t row = 0; row < rows.count; row++)
        own[row] = means[row * arms + rows.treatments[row]];
    host->release(host, means);
    return EW_OK;
}

static void centre_variations(const validation *plan, int64_t member, int64_t first, int64_t end) {
    for (int64_t arm = 0; arm < plan->rows->schema->treatment_count; arm++) {
        double sum = 0;
        for (int64_t row = first; row < end; row++)
            sum += *variation_at(plan, row, arm, member);
        for (int64_t row = first; row < end; row++)
            *variation_at(plan, row, arm, member) -= sum / (end - first);
    }
}

static ew_status measure_errors(const ew_host *host, const validation *plan, int64_t member,
                                const ew_fit *fit, int64_t first, int64_t count) {
    ew_rows rows;
    double means[QUERY_ROWS] = {0}, noise[QUERY_ROWS];
    EW_TRY(ew_rows_select(host, plan->rows, plan->order + first, count, &rows));
    const candidate asked = {fit, plan->seed};
    ew_rows blind = rows;
    blind.outcomes = NULL;
    EW_TRY(has_effects(rows.schema) ? predict_arms(host, plan, member, fit, rows, first, means)
                                    : expect(host, &asked, &blind, means, noise));
    if (ew_models(host)->abilities(plan->members->models[member]) & EW_MODEL_FACTUAL)
        EW_TRY(expect_given_treatment(host, &asked, plan->outcome_scale, blind, means));
    for (int64_t row = 0; row < count; row++)
        plan->held.errors[(first + row) * plan->members->count + member] =
            (means[row] - rows.outcomes[row]) / plan->outcome_scale;
    ew_rows_release(host, &rows);
    return EW_OK;
}

static ew_status validate_member(const ew_host *host, void *context, int64_t task) {
    validation *plan = context;
    const int64_t member = task % plan->members->count;
    const int64_t fold = plan->first_fold + task / plan->members->count;
    const int64_t first = fold_start(plan, fold), end = fold_start(plan, fold + 1);
    if (!plan->in_use[member] || first == end) /* a large cluster may leave a fold empty */
        return EW_OK;

    const ew_folds own = {1, rows_for_member(plan->both, plan->members, member), plan->order,
                          .cuts = (int64_t[]){first, end}};
    ew_rows training;
    ew_fit *fit;
    const ew_component *model = plan->members->models[member];
    EW_TRY(ew_rows_outside(host, &own, 0, &training));
    EW_TRY(ew_models(host)->fit(host, model, &training,
                                ew_seed_part(ew_seed_part(plan->seed, fold), member), &fit));
    for (int64_t next = first; next < end; next += QUERY_ROWS)
        EW_TRY(measure_errors(host, plan, member, fit, next, fmin(QUERY_ROWS, end - next)));
    if (has_effects(training.schema))
        centre_variations(plan, member, first, end);
    ew_models(host)->discard(host, fit);
    ew_rows_release(host, &training);
    return host->progress(host, (double)++plan->fits_done / plan->fits_planned);
}

/* Runs the folds before `end` that have not run yet, and weighs the members on all so far. */
static ew_status run_folds(const ew_host *host, validation *plan, int64_t end,
                           member_list *members) {
    EW_TRY(host->parallel(host, (end - plan->first_fold) * members->count, validate_member, plan));
    plan->first_fold = end;
    plan->held.count = fold_start(plan, end);
    stack(&plan->held, plan->in_use, members);
    return EW_OK;
}

static ew_status compare_members(const ew_host *host, validation *plan, int64_t enough,
                                 member_list *members) {
    int64_t still_in_use = 0, end = 1;
    /* One weight takes fewer rows to learn than several. */
    if (members->count == 2 && has_effects(plan->rows->schema) && !plan->rows->clusters)
        enough /= 2;
    while (end < plan->folds && fold_start(plan, end) < enough)
        end++;
    plan->fits_planned = (end + 1) * members->count;
    EW_TRY(run_folds(host, plan, 1, members));
    for (int64_t member = 0; member < members->count; member++)
        still_in_use += plan->in_use[member] = !is_clearly_worse(&plan->held, members, member);
    if (still_in_use > 1 && end > 1)
        EW_TRY(run_folds(host, plan, end, members));
    if (!has_effects(plan->rows->schema))
        return EW_OK;
    ew_rows held_rows;
    EW_TRY(ew_rows_select(host, plan->rows, plan->order, plan->held.count, &held_rows));
    if (held_rows.clusters)
        EW_TRY(measure_clustering(host, &held_rows, &plan->held, members));
    EW_TRY(judge_effects(host, &held_rows, &plan->held, plan->in_use, members));
    ew_rows_release(host, &held_rows);
    return EW_OK;
}

static ew_status validate_on(const ew_host *host, const member_rows *both, int64_t folds,
                             int64_t enough, uint64_t seed, member_list *members) {
    const ew_rows *rows = &both->robust;
    validation plan = {.both = both, .rows = rows, .members = members, .seed = seed};
    for (int64_t member = 0; member < members->count; member++) {
        plan.in_use[member] = 1;
        members->weights[member] = members->shares[member] = 1.0 / members->count;
    }
    members->variation = 1;
    if (members->count == 1)
        return EW_OK;

    ew_scaling *scaling;
    EW_TRY(ew_scaling_fit(host, rows, &scaling));
    plan.outcome_scale = ew_outcome_scale(scaling);
    const int64_t arms = has_effects(rows->schema) ? rows->schema->treatment_count : 0;
    const int64_t errors = members->count * rows->count;
    plan.order = EW_NEW(host, int64_t, rows->count);
    plan.held.importance =
        plan.order ? EW_NEW(host, double, rows->count + (1 + arms) * errors) : NULL;
    if (!plan.held.importance)
        return EW_FAILED;
    plan.held.errors = plan.held.importance + rows->count;
    plan.held.variations = plan.held.errors + errors;
    EW_TRY(order_rows(host, &plan));
    plan.folds = folds < plan.eligible ? folds : plan.eligible;
    if (plan.folds)
        EW_TRY(compare_members(host, &plan, enough, members));
    else
        ew_log(host, EW_LOG_WARNING,
               "auto has too few %s to compare its members, and weighs them equally",
               rows->clusters ? "clusters" : "rows");
    for (int64_t arm = 0; members->cluster_variances && arm < arms; arm++)
        members->cluster_variances[arm] *=
            pow(plan.outcome_scale, 2) * plan.held.count / rows->count;
    host->release(host, plan.order);
    host->release(host, plan.held.importance);
    return EW_OK;
}

ew_status cross_validate(const ew_host *host, const member_rows *both, int64_t folds,
                         int64_t enough, uint64_t seed, member_list *members) {
    const ew_rows *rows = both->given;
    if (rows->count <= fmax(MOST_ROWS, enough) || rows->clusters || !has_effects(rows->schema))
        return validate_on(host, both, folds, enough, seed, members);
    const int64_t arms = rows->schema->treatment_count;
    int64_t *order = EW_NEW(host, int64_t, rows->count + arms), count = 0;
    EW_TRY(order ? ew_rows_stratify(host, rows, ew_seed_part(seed, folds), order) : EW_FAILED);
    int64_t *sizes = order + rows->count;
    for (int64_t i = 0; i < rows->count; i++) /* a small arm keeps all of its rows */
        if (sizes[rows->treatments[order[i]]]++ * arms < fmax(MOST_ROWS, enough))
            order[count++] = order[i];
    ew_rows given;
    member_rows sample = {.given = &given};
    EW_TRY(ew_rows_select(host, rows, order, count, &given));
    EW_TRY(ew_rows_select(host, &both->robust, order, count, &sample.robust));
    host->release(host, order);
    EW_TRY(validate_on(host, &sample, folds, enough, seed, members));
    ew_rows_release(host, &given);
    ew_rows_release(host, &sample.robust);
    return EW_OK;
}
