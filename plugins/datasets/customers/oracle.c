/* The Bayes floor: the posterior mean of each outcome under the true generator, by weighting one
 * large sample of confounders by its likelihood for each row. */
#include "world.h"

#include <math.h>

enum { POINTS = 16384 };

/* A point whose log likelihood is this far below the best counts for nothing. */
static const double negligible = 12;

typedef struct {
    const customer_world *world;
    const ew_split *split;
    int factual;
    double (*points)[MOST_TRAITS];
    float *log_chances; /* flags x 2 x POINTS */
    double *means;
} question;

static void weigh_by_covariates_and_flags(const question *asked, int64_t row, float *log_weights) {
    const ew_population_settings *settings = &asked->world->people.settings;
    const ew_rows *rows = asked->split->rows;
    const float *x = rows->covariates + row * rows->schema->feature_count;
    const double precision = 1 / (settings->sigma_x * settings->sigma_x);
    for (int64_t p = 0; p < POINTS; p++) {
        double squares = 0;
        for (int64_t j = 0; j < settings->measured; j++)
            squares += (x[j] - asked->points[p][j]) * (x[j] - asked->points[p][j]);
        log_weights[p] = (float)(-precision * squares / 2);
    }
    for (int64_t k = 0; asked->factual && k < settings->flags; k++) {
        const float *logs =
            asked->log_chances + (2 * k + rows->treatments[row * settings->flags + k]) * POINTS;
        for (int64_t p = 0; p < POINTS; p++)
            log_weights[p] += logs[p];
    }
}

static ew_status answer(const ew_host *host, void *context, int64_t row) {
    (void)host;
    const question *asked = context;
    const customer_world *world = asked->world;
    const ew_rows *rows = asked->split->rows;
    float log_weights[POINTS];
    weigh_by_covariates_and_flags(asked, row, log_weights);

    const bundle_lift own = lift_of(world, rows->treatments + row * world->people.settings.flags);
    double best = -INFINITY;
    for (int64_t p = 0; p < POINTS; p++) {
        if (asked->factual && log_weights[p] > best - negligible) {
            const double error =
                rows->outcomes[row] - expected_outcome(world, &own, asked->points[p]);
            log_weights[p] -= (float)(pow(error / world->people.sigma_y, 2) / 2);
        }
        best = log_weights[p] > best ? log_weights[p] : best;
    }

    const bundle_lift lifts[] = {lift_of(world, ew_population_asked(asked->split, row, 0)),
                                 lift_of(world, ew_population_asked(asked->split, row, 1))};
    double sums[2] = {0}, total = 0;
    for (int64_t p = 0; p < POINTS; p++) {
        if (log_weights[p] < best - negligible)
            continue;
        const double weight = exp(log_weights[p] - best);
        total += weight;
        for (int column = 0; column < 2; column++)
            sums[column] += weight * expected_outcome(world, &lifts[column], asked->points[p]);
    }
    for (int column = 0; column < 2; column++)
        asked->means[2 * row + column] = sums[column] / total;
    return EW_OK;
}

static ew_status predict(const ew_host *host, const ew_data *data, const ew_split *split,
                         double *means) {
    const customer_world *world = data->state;
    const int64_t flags = world->people.settings.flags, width = world->people.settings.confounders;
    question asked = {world,
                      split,
                      .factual = split == data->train,
                      .points = host->allocate(host, POINTS, sizeof *asked.points),
                      .log_chances = EW_NEW(host, float, (2 * flags * POINTS)),
                      .means = means};
    if (!asked.points || !asked.log_chances)
        return EW_FAILED;
    ew_random random = ew_random_from(0);
    for (int64_t p = 0; p < POINTS; p++) {
        draw_traits(world, &random, asked.points[p]);
        for (int64_t k = 0; k < flags; k++) {
            double score = world->thresholds[k];
            for (int64_t j = 0; j < width; j++)
                score += world->people.assignment[k * width + j] * asked.points[p][j];
            const double scaled = fmin(fmax(score / (EW_ASSIGNMENT_NOISE * M_SQRT2), -20), 20);
            asked.log_chances[2 * k * POINTS + p] = (float)log(erfc(scaled) / 2);
            asked.log_chances[(2 * k + 1) * POINTS + p] = (float)log(erfc(-scaled) / 2);
        }
    }
    return host->parallel(host, split->rows->count, answer, &asked);
}

const ew_dataset_oracle customers_oracle = {.size = sizeof customers_oracle, .predict = predict};
