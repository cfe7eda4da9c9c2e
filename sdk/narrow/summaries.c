/* What stands in for a level: a score for its outcomes, and the shares of the arms among its rows.
 *
 * The score is the level's mean residual, shrunk as a random effect is. Each training row's comes
 * from the other folds, or a model would read the row's outcome in it. The shares include the row
 * itself: given them, arms are compared within levels, however few rows those have (Mundlak 1978;
 * Arkhangelsky and Imbens 2024). */
#include "narrow/summaries.h"

#include <elsewise/sdk/folds.h>
#include <elsewise/sdk/linear.h>
#include <elsewise/sdk/rows.h>
#include <math.h>

enum { MOST_SHARES = 4, FOLDS = 10 };

int64_t ew_summary_count(const ew_schema *schema) {
    return 1 + (int64_t)fmin(schema->treatment_count - 1, MOST_SHARES);
}

typedef struct {
    const ew_rows *rows;
    ew_category *category;
    int64_t summary_count;
    const int64_t *levels; /* by row */
    float *own;            /* the first row's summaries */
    int64_t stride;        /* from one row's to the next's */
} summarising;

/* Of a linear regression on the kept features, the shares and the arm. Without the shares, the
 * arm's coefficient would be confounded, and its error would reach the model through the scores. */
static ew_status find_residuals(const ew_host *host, const ew_rows *narrow, double *residuals) {
    double *noise = EW_NEW(host, double, narrow->count);
    if (!noise)
        return EW_FAILED;
    const ew_linear_shape shape = {EW_LINEAR_ADDITIVE, .penalty = 1};
    EW_TRY(ew_linear_regress(host, shape, narrow, narrow, residuals, noise));
    for (int64_t row = 0; row < narrow->count; row++)
        residuals[row] = narrow->outcomes[row] - residuals[row];
    host->release(host, noise);
    return EW_OK;
}

/* The mean product of two residuals in one level. Also gives the rest of a residual's variance. */
static double variance_between(const ew_moments *levels, int64_t count, double *within) {
    double products = 0, pairs = 0, squares = 0, weight_squares = 0;
    for (const ew_moments *level = levels; level < levels + count; level++) {
        if (level->weight == 0)
            continue;
        products += (level->sum * level->sum - level->squares) / level->weight;
        pairs += level->weight - level->weight_squares / level->weight;
        squares += level->squares;
        weight_squares += level->weight_squares;
    }
    const double between = products > 0 && pairs > 1 ? products / pairs : 0;
    *within = between > 0 ? fmax(squares / weight_squares - between, between / 100) : 0;
    return between;
}

static void add_rows(const summarising *job, const double *residuals, const int64_t *order,
                     int64_t count, double sign, ew_moments *sums) {
    for (const int64_t *row = order; row < order + count; row++) {
        const double weight = sign * ew_weight_of(job->rows, *row);
        ew_moments_add(&sums[job->levels[*row]], weight, weight * residuals[*row]);
    }
}

static ew_status score_levels(const ew_host *host, const summarising *job, const double *residuals,
                              const ew_folds *folds) {
    ew_category *category = job->category;
    const int64_t *order = folds->order;
    const int64_t count = job->rows->count;
    ew_moments *sums = EW_NEW(host, ew_moments, category->count + 1);
    if (!sums)
        return EW_FAILED;
    add_rows(job, residuals, order, count, 1, sums);
    double within;
    category->variance = variance_between(sums, category->count, &within);
    const double prior_weight = category->variance > 0 ? within / category->variance : INFINITY;
    for (int64_t level = 0; level < category->count; level++)
        category->summaries[level * job->summary_count] =
            (float)(sums[level].sum / (sums[level].weight + prior_weight));

    for (int64_t fold = 0; fold < folds->count; fold++) {
        const int64_t first = folds->cuts[fold], end = folds->cuts[fold + 1];
        add_rows(job, residuals, order + first, end - first, -1, sums);
        for (const int64_t *row = order + first; row < order + end; row++) {
            const ew_moments *others = &sums[job->levels[*row]];
            if (job->levels[*row] < category->count && others->weight > 1e-6)
                job->own[*row * job->stride] =
                    (float)(others->sum / (others->weight + prior_weight));
        }
        add_rows(job, residuals, order + first, end - first, 1, sums);
    }
    host->release(host, sums);
    return EW_OK;
}

/* A level without rows, and a row without a level, have the shares of all the rows. */
static ew_status share_arms(const ew_host *host, const summarising *job) {
    const int64_t width = job->summary_count, none = job->category->count;
    double *tallies = EW_NEW(host, double, (none + 1) * width); /* all rows, then those by arm */
    if (!tallies)
        return EW_FAILED;
    double *overall = tallies + none * width;
    for (int64_t row = 0; row < job->rows->count; row++)
        for (int64_t place = 0; place < width; place++) {
            const int counts = place == 0 || job->rows->treatments[row] == place;
            overall[place] += counts;
            tallies[job->levels[row] * width + place] += counts && job->levels[row] < none;
        }
    for (int64_t level = 0; level <= none; level++) {
        const double *own = tallies[level * width] > 0 ? tallies + level * width : overall;
        for (int64_t arm = 1; arm < width; arm++)
            job->category->summaries[level * width + arm] = (float)(own[arm] / own[0]);
    }
    for (int64_t row = 0; row < job->rows->count; row++)
        for (int64_t arm = 1; arm < width; arm++)
            job->own[row * job->stride + arm] =
                job->category->summaries[job->levels[row] * width + arm];
    host->release(host, tallies);
    return EW_OK;
}

static summarising begin_category(const ew_rows *rows, const ew_narrowing *narrowing, int64_t k,
                                  int64_t *levels, float *covariates) {
    ew_category *category = &narrowing->categories[k];
    for (int64_t row = 0; row < rows->count; row++)
        levels[row] = ew_level_of(category, rows, row);
    return (summarising){rows,
                         category,
                         narrowing->summary_count,
                         levels,
                         covariates + narrowing->kept_count + k * narrowing->summary_count,
                         narrowing->schema.feature_count};
}

ew_status ew_summarise_levels(const ew_host *host, const ew_rows *rows, uint64_t seed,
                              const ew_narrowing *narrowing, float *covariates) {
    int64_t *levels = EW_NEW(host, int64_t, rows->count);
    double *residuals = levels ? EW_NEW(host, double, rows->count) : NULL;
    if (!residuals)
        return EW_FAILED;
    ew_folds folds;
    ew_rows narrow = ew_rows_slice(rows, 0, rows->count);
    narrow.schema = &narrowing->schema;
    narrow.covariates = covariates;
    EW_TRY(ew_folds_new(host, &narrow, FOLDS, seed, &folds));
    for (int64_t k = 0; k < narrowing->category_count; k++) {
        const summarising job = begin_category(rows, narrowing, k, levels, covariates);
        EW_TRY(share_arms(host, &job));
    }
    if (rows->outcomes)
        EW_TRY(find_residuals(host, &narrow, residuals));
    for (int64_t k = 0; k < narrowing->category_count; k++) {
        const summarising job = begin_category(rows, narrowing, k, levels, covariates);
        EW_TRY(score_levels(host, &job, residuals, &folds));
    }
    host->release(host, folds.order);
    host->release(host, levels);
    host->release(host, residuals);
    return EW_OK;
}
