/* The outcome model's own effect, plus the slope of its residuals r on the treatment t:
 *
 *     slope = sum of t r / sum of t^2
 *
 * Both are taken less their level's means, so whatever a level's rows share drops out. They also
 * lose what the covariates explain, whose slopes within levels may not be those between them. */
#include "within.h"

#include "regression/regression.h"

#include <cblas.h>
#include <math.h>

enum { FEWEST_MIXED_LEVELS = 10, MOST_FEATURES = 200, ROWS_A_FEATURE = 10 };

/* As a share of a column's own squares: enough to allow for columns that repeat each other. */
static const double RIDGE = 1e-6;

/* The columns of a comparison. The features follow, if they are few enough. */
enum { TREATED, RESIDUAL, PROPENSITY, FIRST_FEATURE };

typedef struct {
    const stratified *study;
    int64_t arm, width;
    int64_t target;  /* the column that is being regressed */
    double *sizes;   /* by level: its rows */
    double *weights; /* by level: theirs */
    double *means;   /* levels x width */
} comparison;

static bool takes_part(const comparison *of, int64_t row) {
    const population *people = of->study->people;
    const int32_t arm = people->rows.treatments[row];
    return row < people->observed_count && (arm == 0 || arm == of->arm) &&
           of->study->levels[row] < of->study->level_count;
}

static double value_of(const comparison *of, int64_t row, int64_t column) {
    const population *people = of->study->people;
    const ew_rows *rows = &people->rows;
    const int64_t first = row * rows->schema->treatment_count;
    const double *chances = people->helpers.propensity + first;
    if (column >= FIRST_FEATURE)
        return rows->covariates[row * rows->schema->feature_count + column - FIRST_FEATURE];
    if (column == PROPENSITY)
        return chances[of->arm] / fmax(chances[0] + chances[of->arm], 1e-12);
    return column == TREATED
               ? rows->treatments[row] == of->arm
               : rows->outcomes[row] - people->helpers.outcome[first + rows->treatments[row]];
}

static double excess_of(const comparison *of, int64_t row, int64_t column) {
    return value_of(of, row, column) - of->means[of->study->levels[row] * of->width + column];
}

static void average_levels(const comparison *of) {
    const ew_rows *rows = &of->study->people->rows;
    for (int64_t row = 0; row < rows->count; row++) {
        if (!takes_part(of, row))
            continue;
        const int32_t level = of->study->levels[row];
        const double share = weight_of(rows, row) / (of->weights[level] += weight_of(rows, row));
        of->sizes[level]++;
        for (int64_t column = 0; column < of->width; column++)
            of->means[level * of->width + column] += share * excess_of(of, row, column);
    }
}

static int64_t count_mixed_levels(const comparison *of) {
    int64_t count = 0;
    for (int64_t level = 0; level < of->study->level_count; level++) {
        const double share = of->means[level * of->width + TREATED];
        count += share > 0 && share < 1;
    }
    return count;
}

/* Least squares would favour the levels whose arms are even. This undoes that, as far as a level's
 * rows show its arms' shares. */
static double level_weight(const comparison *of, int32_t level) {
    const double size = of->sizes[level];
    const double share = (size * of->means[level * of->width + TREATED] + 1) / (size + 2);
    return 1 / (4 * share * (1 - share));
}

static double fill_row(void *context, int64_t row, double *design, double *target) {
    const comparison *of = context;
    if (!takes_part(of, row))
        return 0;
    for (int64_t column = PROPENSITY; column < of->width; column++)
        design[column - PROPENSITY] = excess_of(of, row, column);
    *target = excess_of(of, row, of->target);
    return weight_of(&of->study->people->rows, row) * level_weight(of, of->study->levels[row]);
}

/* What the propensity and the features leave of the `target` column, in the rows that take part. */
static ew_status partial_out(const ew_host *host, comparison *of, int64_t target, double *left) {
    const int64_t count = of->study->people->rows.count, width = of->width - PROPENSITY;
    double penalties[1 + MOST_FEATURES], design[1 + MOST_FEATURES] = {0};
    of->target = target;
    for (int64_t k = 0; k < width; k++)
        penalties[k] = RIDGE;
    for (int64_t row = 0; row < count; row++) {
        const double weight = fill_row(of, row, design, left + row);
        for (int64_t k = 0; weight > 0 && k < width; k++)
            penalties[k] += RIDGE * weight * design[k] * design[k];
    }
    ew_regression fitted;
    EW_TRY(ew_regression_fit(
        host, &(ew_regression_problem){count, width, 0, penalties, fill_row, of}, &fitted));
    for (int64_t row = 0; row < count; row++)
        if (fill_row(of, row, design, left + row) > 0)
            left[row] -= cblas_ddot((int)width, fitted.coefficients, 1, design, 1);
    host->release(host, fitted.factor);
    return EW_OK;
}

/* Adds to each row's score the ratio of the two weighted sums, and the row's influence on it. */
static void add_ratio(const sampling *sample, const double *tops, const double *bottoms,
                      double *scores) {
    const double ratio = weighted_ratio(sample, tops, bottoms).value;
    const double bottom = weighted_mean(sample, bottoms).value;
    for (int64_t row = 0; row < sample->count; row++)
        scores[row] += ratio + (tops[row] - ratio * bottoms[row]) / bottom;
}

static ew_status score_effect(const ew_host *host, comparison *of, double *scores) {
    const population *people = of->study->people;
    const int64_t count = people->rows.count, arms = people->rows.schema->treatment_count;
    double *tops = EW_NEW(host, double, 2 * count), *bottoms = tops + count;
    if (!tops)
        return EW_FAILED;
    EW_TRY(partial_out(host, of, RESIDUAL, tops));
    EW_TRY(partial_out(host, of, TREATED, bottoms));
    for (int64_t row = 0; row < count; row++) {
        const double lever =
            takes_part(of, row) ? bottoms[row] * level_weight(of, of->study->levels[row]) : 0;
        tops[row] *= lever;
        bottoms[row] *= lever;
        scores[row] = 0;
    }
    add_ratio(&people->sample, tops, bottoms, scores);
    for (int64_t row = 0; row < count; row++) {
        const double *expected = people->helpers.outcome + row * arms;
        tops[row] = of->study->shares[row] * (expected[of->arm] - expected[0]);
    }
    add_ratio(&people->sample, tops, of->study->shares, scores);
    host->release(host, tops);
    return EW_OK;
}

/* A level's rows share their means, so levels are its clusters, unless the study's own give the
 * wider interval. */
static ew_status measure_effect(const ew_host *host, const comparison *of, const double *scores,
                                measured *effect) {
    const population *people = of->study->people;
    ew_rows rows = people->rows;
    rows.clusters = of->study->levels;
    sampling by_level;
    EW_TRY(sampling_of(host, &rows, &by_level));
    *effect = weighted_mean(&by_level, scores);
    const measured as_sampled = weighted_mean(&people->sample, scores);
    if (as_sampled.standard_error > effect->standard_error)
        *effect = as_sampled;
    effect->degrees = fmin(effect->degrees, count_mixed_levels(of) - 1.0);
    host->release(host, by_level.totals);
    return EW_OK;
}

ew_status effect_within_levels(const ew_host *host, const stratified *study, int64_t arm,
                               double *scores, measured *effect) {
    const ew_rows *rows = &study->people->rows;
    const int64_t features = rows->schema->feature_count, levels = study->level_count;
    const bool few = features <= MOST_FEATURES &&
                     features * ROWS_A_FEATURE <= study->people->observed_count - levels;
    comparison of = {study, arm, .width = FIRST_FEATURE + (few ? features : 0)};
    of.sizes = EW_NEW(host, double, (2 + of.width) * levels);
    if (!of.sizes)
        return EW_FAILED;
    of.weights = of.sizes + levels;
    of.means = of.weights + levels;
    average_levels(&of);
    *effect = (measured){NAN, .standard_error = NAN};
    if (count_mixed_levels(&of) >= FEWEST_MIXED_LEVELS) {
        EW_TRY(score_effect(host, &of, scores));
        EW_TRY(measure_effect(host, &of, scores, effect));
    }
    host->release(host, of.sizes);
    return EW_OK;
}
