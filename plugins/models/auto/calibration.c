#include "pool.h"

#include <elsewise/sdk/rows.h>
#include <math.h>

enum { AVERAGED_ROWS = 8192, SPREAD_DRAWS = 40 };

/* However much the members disagree, each keeps this share of its own variance. */
static const double least_own_variance = 0.5;

/* The variance of an effect's pooled draws, summed over the rows and arms. */
static ew_status pooled_variance(const ew_host *host, const ensemble *pool, const ew_rows *rows,
                                 uint64_t seed, double *variance) {
    const int64_t arms = rows->schema->treatment_count;
    ew_draws all;
    EW_TRY(mix_every_arm(
        host, pool, (ew_query){sizeof(ew_query), .rows = rows, .draws = SPREAD_DRAWS, .seed = seed},
        &all));
    *variance = 0;
    for (int64_t i = 0; i < rows->count * arms; i++) {
        const double *treated = all.mean + i * SPREAD_DRAWS;
        const double *control = treated - i % arms * SPREAD_DRAWS;
        double mean = 0;
        for (int64_t draw = 0; draw < SPREAD_DRAWS; draw++)
            mean += (treated[draw] - control[draw]) / SPREAD_DRAWS;
        for (int64_t draw = 0; draw < SPREAD_DRAWS; draw++)
            *variance += pow(treated[draw] - control[draw] - mean, 2) / SPREAD_DRAWS;
    }
    host->release(host, all.mean);
    return EW_OK;
}

/* Members that are as wrong as they admit will disagree, and the squared error of their average is
 * then their own less that disagreement, whereas pooling adds it. So twice the usual disagreement
 * is taken out of their own variance, and any more than usual widens the pool. */
static ew_status measure_spread(const ew_host *host, const ew_rows *rows, uint64_t seed,
                                ensemble *pool) {
    double total, between;
    EW_TRY(pooled_variance(host, pool, rows, seed, &total));
    pool->own_spread = 0;
    EW_TRY(pooled_variance(host, pool, rows, seed, &between));
    const double within = total - between;
    pool->own_spread = within > 0 ? sqrt(fmax(1 - 2 * between / within, least_own_variance)) : 1;
    return EW_OK;
}

static ew_status average_effects(const ew_host *host, const ew_rows *rows, uint64_t seed,
                                 ensemble *pool) {
    const int64_t arms = rows->schema->treatment_count;
    pool->average_effects = EW_NEW(host, double, arms);
    if (!pool->average_effects)
        return EW_FAILED;
    for (int64_t first = 0; first < rows->count; first += QUERY_ROWS) {
        const ew_rows block = ew_rows_slice(rows, first, fmin(QUERY_ROWS, rows->count - first));
        const ew_query query = {sizeof query, .rows = &block, .draws = 1, .seed = seed};
        ew_draws best;
        EW_TRY(mix_every_arm(host, pool, query, &best));
        for (int64_t i = 0; i < block.count * arms; i++)
            pool->average_effects[i % arms] +=
                (best.mean[i] - best.mean[i - i % arms]) / rows->count;
        host->release(host, best.mean);
    }
    return EW_OK;
}

ew_status calibrate(const ew_host *host, const ew_rows *rows, uint64_t seed, ensemble *pool) {
    pool->own_spread = 1;
    if (!has_effects(rows->schema) || pool->members.count == 1)
        return EW_OK;
    int64_t *order = EW_NEW(host, int64_t, rows->count);
    if (!order)
        return EW_FAILED;
    /* Nothing is held out here, and whole clusters would be a worse sample of the rows. */
    ew_rows unclustered = ew_rows_slice(rows, 0, rows->count), copy;
    unclustered.clusters = NULL;
    EW_TRY(ew_rows_stratify(host, &unclustered, seed, order));
    EW_TRY(ew_rows_select(host, rows, order, fmin(rows->count, AVERAGED_ROWS), &copy));
    const ew_rows sample = ew_rows_covariates(&copy);
    const ew_rows block = ew_rows_slice(&sample, 0, fmin(sample.count, QUERY_ROWS));
    EW_TRY(measure_spread(host, &block, seed, pool));
    if (pool->members.variation < 1)
        EW_TRY(average_effects(host, &sample, seed, pool));
    ew_rows_release(host, &copy);
    host->release(host, order);
    return EW_OK;
}
