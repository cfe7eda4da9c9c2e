#include "calibration.h"

#include "arm_means.h"

#include <elsewise/sdk/rows.h>
#include <math.h>

enum { AVERAGED_ROWS = 8192, CORRECTED_ROWS = 32768 };

static ew_status average_effects(const ew_host *host, const ew_rows *rows, uint64_t seed,
                                 ensemble *pool) {
    const int64_t arms = rows->schema->treatment_count;
    pool->average_effects = EW_NEW(host, double, arms);
    if (!pool->average_effects)
        return EW_FAILED;
    double total = 0;
    for (int64_t row = 0; row < rows->count; row++)
        total += ew_weight_of(rows, row);
    const ew_rows bare = ew_rows_covariates(rows);
    for (int64_t first = 0; first < rows->count; first += QUERY_ROWS) {
        const ew_rows block = ew_rows_slice(&bare, first, fmin(QUERY_ROWS, rows->count - first));
        const ew_query query = {sizeof query, .rows = &block, .draws = 1, .seed = seed};
        ew_draws best;
        EW_TRY(mix_every_arm(host, pool, query, &best));
        for (int64_t i = 0; i < block.count * arms; i++)
            pool->average_effects[i % arms] += (best.mean[i] - best.mean[i - i % arms]) *
                                               ew_weight_of(rows, first + i / arms) / total;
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
    EW_TRY(ew_rows_select(host, rows, order, fmin(rows->count, CORRECTED_ROWS), &copy));
    const ew_rows sample = ew_rows_slice(&copy, 0, fmin(copy.count, AVERAGED_ROWS));
    if (pool->members.variation < 1)
        EW_TRY(average_effects(host, &sample, seed, pool));
    pool->never_negative = 1;
    for (int64_t row = 0; row < rows->count; row++)
        pool->never_negative &= rows->outcomes[row] >= 0;
    EW_TRY(correct_arm_means(host, &copy, seed, pool));
    ew_rows_release(host, &copy);
    host->release(host, order);
    return EW_OK;
}
