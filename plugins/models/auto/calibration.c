#include "calibration.h"

#include "arm_means.h"

#include <elsewise/sdk/rows.h>
#include <math.h>

enum { AVERAGED_ROWS = 8192, CORRECTED_ROWS = 32768, COMPARED_ROWS = 4096, SPREAD_DRAWS = 40 };

/* The most that draws are widened to make up for weights that favour precise members. */
static const double most_widening = 2;

/* However much the members disagree, each keeps this share of its own variance. */
static const double least_own_variance = 0.75;

/* The variance of an effect's pooled draws, summed over the rows and arms. */
static ew_status pooled_variance(const ew_host *host, const ensemble *pool, const ew_rows *rows,
                                 uint64_t seed, double *variance) {
    const int64_t arms = rows->schema->treatment_count;
    *variance = 0;
    for (int64_t first = 0; first < rows->count; first += QUERY_ROWS) {
        const ew_rows block = ew_rows_slice(rows, first, fmin(QUERY_ROWS, rows->count - first));
        const ew_query query = {sizeof query, .rows = &block, .draws = SPREAD_DRAWS, .seed = seed};
        ew_draws all;
        EW_TRY(mix_every_arm(host, pool, query, &all));
        for (int64_t i = 0; i < block.count * arms; i++) {
            const double *treated = all.mean + i * SPREAD_DRAWS;
            const double *control = treated - i % arms * SPREAD_DRAWS;
            double mean = 0;
            for (int64_t draw = 0; draw < SPREAD_DRAWS; draw++)
                mean += (treated[draw] - control[draw]) / SPREAD_DRAWS;
            for (int64_t draw = 0; draw < SPREAD_DRAWS; draw++)
                *variance += pow(treated[draw] - control[draw] - mean, 2) / SPREAD_DRAWS;
        }
        host->release(host, all.mean);
    }
    return EW_OK;
}

/* Held-out rows say little of the few noisiest people, for whom a member's effects may be wild. Its
 * own draws do say so. So each weight is divided by their variance, unless some member
 * has none. */
static ew_status favour_precision(const ew_host *host, const ew_rows *rows, uint64_t seed,
                                  ensemble *pool) {
    member_list *members = &pool->members;
    double weights[MEMBER_LIMIT] = {0}, total = 0;
    for (int64_t member = 0; member < members->count; member++) {
        if (!pool->fits[member])
            continue;
        const ensemble alone = {
            pool->schema, {.count = 1, .weights = {1}}, {pool->fits[member]}, .own_spread = 1};
        double variance;
        EW_TRY(pooled_variance(host, &alone, rows, seed, &variance));
        if (!(ew_models(host)->abilities(members->models[member]) & EW_MODEL_DRAWS))
            return EW_OK;
        total += weights[member] = members->weights[member] / variance;
    }
    for (int64_t member = 0; isnormal(total) && member < members->count; member++)
        members->weights[member] = weights[member] / total;
    return EW_OK;
}

/* Members that are as wrong as they admit will disagree, so pooling counts that error twice. The
 * usual disagreement is taken out of their own variance, and any more than usual widens the pool.
 * An average would err less still, but no member admits to what none of them can form. */
static ew_status measure_spread(const ew_host *host, const ew_rows *rows, uint64_t seed,
                                ensemble *pool) {
    double total, between;
    EW_TRY(pooled_variance(host, pool, rows, seed, &total));
    pool->own_spread = 0;
    EW_TRY(pooled_variance(host, pool, rows, seed, &between));
    const double within = total - between;
    pool->own_spread = within > 0 ? sqrt(fmax(1 - between / within, least_own_variance)) : 1;
    /* Members that saw the tails cut take the rows for surer than they are. */
    double misled = 0;
    for (int64_t member = 0; member < pool->members.count; member++)
        misled += pool->members.robust[member] * pool->members.weights[member];
    pool->own_spread *= 1 + misled * pool->noise.hidden;
    return EW_OK;
}

/* A member's confidence in itself may earn it weight, but is no evidence that the pool is right. So
 * the draws keep the variance that they had under the validated weights. */
static ew_status reweigh_and_spread(const ew_host *host, const ew_rows *compared,
                                    const ew_rows *block, uint64_t seed, ensemble *pool) {
    double validated, favoured;
    EW_TRY(pooled_variance(host, pool, block, seed, &validated));
    EW_TRY(favour_precision(host, compared, seed, pool));
    EW_TRY(measure_spread(host, block, seed, pool));
    EW_TRY(pooled_variance(host, pool, block, seed, &favoured));
    if (validated > favoured)
        pool->own_spread *= fmin(sqrt(validated / favoured), most_widening);
    return EW_OK;
}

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
    const ew_rows bare = ew_rows_covariates(&copy);
    const ew_rows block = ew_rows_slice(&bare, 0, fmin(bare.count, QUERY_ROWS));
    const ew_rows compared = ew_rows_slice(&bare, 0, fmin(bare.count, COMPARED_ROWS));
    EW_TRY(pool->members.multiply || pool->noise.fit
               ? reweigh_and_spread(host, &compared, &block, seed, pool)
               : measure_spread(host, &block, seed, pool));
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
