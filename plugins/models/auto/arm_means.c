/* Members shrink, and a small arm most of all, so a pool's mean for an arm can be biased. The
 * doubly robust mean is the pool's plus the arm's residuals, weighted by their inverse
 * propensities. That is unbiased but noisy, so the pool moves only until it is within a standard
 * error of it. */
#include "arm_means.h"

#include "propensity.h"

#include <elsewise/sdk/rows.h>
#include <elsewise/sdk/statistics.h>
#include <math.h>

enum { SPREAD_DRAWS = 100 };

static const double tolerated_errors = 1;

/* A propensity counts as at least this part of the arm's share of the rows. */
static const double least_propensity = 0.05;

typedef struct {
    double rows, weight;
    double residual, unit; /* weighted sums */
    double seen, implied;  /* the first's variance, by the residuals and by the noise model */
    double squares;        /* of the residuals, unweighted */
} arm_sums;

static ew_status add_block(const ew_host *host, const ensemble *pool, const ew_rows *block,
                           const double *weights, arm_sums *sums) {
    double means[QUERY_ROWS], noise[QUERY_ROWS];
    const ew_rows bare = ew_rows_covariates(block);
    const ew_query query = {sizeof query, .rows = &bare, .asked = 1,
                            .treatments = block->treatments, .draws = 1};
    EW_TRY(predict_pooled(host, pool, &query, &(ew_draws){sizeof(ew_draws), 0, means, noise}));
    const int binary = block->schema->outcome_kind == EW_OUTCOME_BINARY;
    for (int64_t row = 0; row < block->count; row++) {
        arm_sums *own = &sums[block->treatments[row]];
        const double residual = block->outcomes[row] - means[row];
        const double unit = shift_unit(pool, means[row]);
        own->weight += weights[row];
        own->residual += weights[row] * residual;
        own->unit += weights[row] * unit;
        /* A few events understate their own variance, so each arm is lent one more. */
        own->seen += weights[row] * weights[row] * (residual * residual + binary / own->rows);
        own->implied += pow(weights[row] * (pool->noise.fit ? noise[row] : 1), 2);
        own->squares += residual * residual;
    }
    return EW_OK;
}

static ew_status sum_residuals(const ew_host *host, const ew_rows *rows, const ensemble *pool,
                               arm_sums *sums) {
    double *propensities = EW_NEW(host, double, rows->schema->treatment_count * rows->count);
    if (!propensities)
        return EW_FAILED;
    EW_TRY(estimate_propensities(host, rows, propensities));
    for (int64_t row = 0; row < rows->count; row++)
        sums[rows->treatments[row]].rows++;
    for (int64_t first = 0; first < rows->count; first += QUERY_ROWS) {
        const ew_rows block = ew_rows_slice(rows, first, fmin(QUERY_ROWS, rows->count - first));
        double weights[QUERY_ROWS];
        for (int64_t row = 0; row < block.count; row++) {
            const int32_t arm = block.treatments[row];
            weights[row] =
                ew_weight_of(&block, row) / fmax(propensities[arm * rows->count + first + row],
                                                 least_propensity * sums[arm].rows / rows->count);
        }
        EW_TRY(add_block(host, pool, &block, weights, sums));
    }
    host->release(host, propensities);
    return EW_OK;
}

/* The variance that the pool's own draws give to each arm's average effect. */
static ew_status find_own_variances(const ew_host *host, const ew_rows *rows, uint64_t seed,
                                    const ensemble *pool, double *variances) {
    const int64_t arms = rows->schema->treatment_count;
    const ew_rows bare = ew_rows_covariates(rows);
    const ew_rows block = ew_rows_slice(&bare, 0, fmin(rows->count, QUERY_ROWS));
    const ew_query query = {sizeof query, .rows = &block, .draws = SPREAD_DRAWS, .seed = seed};
    ew_draws all;
    EW_TRY(mix_every_arm(host, pool, query, &all));
    for (int64_t arm = 1; arm < arms; arm++) {
        double effects[SPREAD_DRAWS] = {0};
        for (int64_t row = 0; row < block.count; row++) {
            const double *control = all.mean + row * arms * SPREAD_DRAWS;
            for (int64_t draw = 0; draw < SPREAD_DRAWS; draw++)
                effects[draw] += (control[arm * SPREAD_DRAWS + draw] - control[draw]) / block.count;
        }
        variances[arm] = SPREAD_DRAWS * pow(ew_mean_of(effects, SPREAD_DRAWS).standard_error, 2);
    }
    host->release(host, all.mean);
    return EW_OK;
}

static ew_status allow_for_clusters(const ew_host *host, const ew_rows *rows, uint64_t seed,
                                    const arm_sums *sums, ensemble *pool) {
    double *errors = EW_NEW(host, double, rows->schema->treatment_count);
    if (!errors)
        return EW_FAILED;
    EW_TRY(find_own_variances(host, rows, seed, pool, errors));
    for (int64_t arm = 1; arm < rows->schema->treatment_count; arm++) {
        const double lacking = pool->members.cluster_variances[arm] - errors[arm];
        errors[arm] = lacking > 0 && sums[arm].unit > 0
                          ? sqrt(lacking) * sums[arm].weight / sums[arm].unit
                          : 0;
    }
    pool->shift_errors = errors;
    return EW_OK;
}

/* An arm may not have met its long tail yet. So its noise is also judged by the noise model or,
 * without one, by all the arms. Gives what `implied` must be multiplied by. */
static double implied_scale(const ew_rows *rows, const noise_model *noise, const arm_sums *sums) {
    double variance = 0;
    for (int64_t arm = 0; noise->is_cut && arm < rows->schema->treatment_count; arm++)
        variance += sums[arm].squares / rows->count;
    return noise->fit ? 1 : variance;
}

ew_status correct_arm_means(const ew_host *host, const ew_rows *rows, uint64_t seed,
                            ensemble *pool) {
    const int64_t arms = rows->schema->treatment_count;
    double *shifts = EW_NEW(host, double, arms);
    arm_sums *sums = shifts ? EW_NEW(host, arm_sums, arms) : NULL;
    if (!sums)
        return EW_FAILED;
    EW_TRY(sum_residuals(host, rows, pool, sums));
    const double scale = implied_scale(rows, &pool->noise, sums);
    for (int64_t arm = 0; arm < arms; arm++) {
        const double excess =
            fabs(sums[arm].residual) -
            tolerated_errors * sqrt(fmax(sums[arm].seen, scale * sums[arm].implied));
        if (excess > 0 && sums[arm].unit > 0)
            shifts[arm] = copysign(excess, sums[arm].residual) / sums[arm].unit;
    }
    pool->shifts = shifts;
    if (pool->members.cluster_variances)
        EW_TRY(allow_for_clusters(host, rows, seed, sums, pool));
    host->release(host, sums);
    return EW_OK;
}
