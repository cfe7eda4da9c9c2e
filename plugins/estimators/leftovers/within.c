/* The slope of the outcome model's residuals r on the treatment t, plus that model's own effect:
 *
 *     slope = sum of t r / sum of t^2
 *
 * Both are taken less their group's means, so whatever a group's rows share drops out. The groups
 * have confounded the helpers too, so both also lose what the helpers' predictions and the
 * covariates explain within groups. */
#include "within.h"

#include "regression/regression.h"

#include <cblas.h>
#include <elsewise/sdk/rows.h>
#include <math.h>
#include <string.h>

enum { FEWEST_MIXED_GROUPS = 10, MOST_FEATURES = 200, ROWS_A_FEATURE = 10 };

/* As a share of a column's own squares: enough to allow for columns that repeat each other. */
static const double RIDGE = 1e-6;

/* The columns of a comparison. The features follow, if they are few enough. */
enum {
    TREATMENT,
    RESIDUAL,
    EXPECTED_TREATMENT,
    EXPECTED_OUTCOME, /* under the control, if there is one */
    VARIATION,        /* of the modelled effect about its mean, on the treated */
    FIRST_FEATURE,
    FIRST_REGRESSOR = EXPECTED_TREATMENT,
};

typedef struct {
    const ew_rows *rows;
    const sampling *sample;
    grouping groups;
    bool of_arms;
    int64_t width;
    double *cells;   /* rows x FIRST_FEATURE; the residual is NAN if the row takes no part */
    double *sizes;   /* by group: its rows */
    double *weights; /* by group: theirs */
    double *means;   /* groups x width */
    int64_t target;  /* the column that is being regressed */
} comparison;

static ew_status begin(const ew_host *host, comparison *made) {
    const int64_t features = made->rows->schema->feature_count, groups = made->groups.count;
    const bool few =
        features <= MOST_FEATURES && features * ROWS_A_FEATURE <= made->rows->count - groups;
    made->width = FIRST_FEATURE + (few ? features : 0);
    made->cells =
        EW_NEW(host, double, FIRST_FEATURE * made->rows->count + (2 + made->width) * groups);
    if (!made->cells)
        return EW_FAILED;
    made->sizes = made->cells + FIRST_FEATURE * made->rows->count;
    made->weights = made->sizes + groups;
    made->means = made->weights + groups;
    return EW_OK;
}

static bool takes_part(const comparison *of, int64_t row) {
    return !isnan(of->cells[row * FIRST_FEATURE + RESIDUAL]) &&
           of->groups.of_row[row] < of->groups.count;
}

static double excess_of(const comparison *of, int64_t row, int64_t column) {
    const float *features = of->rows->covariates + row * of->rows->schema->feature_count;
    return (column < FIRST_FEATURE ? of->cells[row * FIRST_FEATURE + column]
                                   : features[column - FIRST_FEATURE]) -
           of->means[of->groups.of_row[row] * of->width + column];
}

static void average_groups(const comparison *of) {
    memset(of->sizes, 0, (2 + of->width) * of->groups.count * sizeof *of->sizes);
    for (int64_t row = 0; row < of->rows->count; row++) {
        if (!takes_part(of, row))
            continue;
        const int32_t group = of->groups.of_row[row];
        const double weight = weight_of(of->rows, row),
                     share = weight / (of->weights[group] += weight);
        of->sizes[group]++;
        for (int64_t column = 0; column < of->width; column++)
            of->means[group * of->width + column] += share * excess_of(of, row, column);
    }
}

static ew_status count_mixed_groups(const ew_host *host, const comparison *of, int64_t *count) {
    bool *mixed = EW_NEW(host, bool, of->groups.count);
    if (!mixed)
        return EW_FAILED;
    *count = 0;
    for (int64_t row = 0; row < of->rows->count; row++)
        if (takes_part(of, row) && excess_of(of, row, TREATMENT) != 0) {
            *count += !mixed[of->groups.of_row[row]];
            mixed[of->groups.of_row[row]] = true;
        }
    host->release(host, mixed);
    return EW_OK;
}

/* Least squares would favour the groups whose arms are even. This undoes that, as far as a group's
 * rows show its arms' shares. */
static double group_weight(const comparison *of, int64_t row) {
    const int32_t group = of->groups.of_row[row];
    const double size = of->sizes[group];
    const double share = (size * of->means[group * of->width + TREATMENT] + 1) / (size + 2);
    return of->of_arms ? 1 / (4 * share * (1 - share)) : 1;
}

static double fill_row(void *context, int64_t row, double *design, double *target) {
    const comparison *of = context;
    if (!takes_part(of, row))
        return 0;
    for (int64_t column = FIRST_REGRESSOR; column < of->width; column++)
        design[column - FIRST_REGRESSOR] = excess_of(of, row, column);
    *target = excess_of(of, row, of->target);
    return weight_of(of->rows, row) * group_weight(of, row);
}

/* The variation can be all but constant among the treated, and would then pass for the treatment.
 * So its coefficient has a prior deviation of 1, which is enough to undo it. */
static void set_penalties(comparison *of, double *penalties) {
    const int64_t width = of->width - FIRST_REGRESSOR;
    double design[FIRST_FEATURE + MOST_FEATURES] = {0}, residual = 0, noise = 0, count = 0;
    of->target = RESIDUAL;
    for (int64_t row = 0; row < of->rows->count; row++) {
        const double weight = fill_row(of, row, design, &residual);
        for (int64_t k = 0; k < width; k++)
            penalties[k] += RIDGE * weight * design[k] * design[k];
        noise += weight * residual * residual;
        count += weight > 0;
    }
    penalties[VARIATION - FIRST_REGRESSOR] += noise / count;
    for (int64_t k = 0; k < width; k++)
        penalties[k] += penalties[k] == 0;
}

/* What the regressors leave of the `target` column, in the rows that take part. */
static ew_status partial_out(const ew_host *host, comparison *of, const double *penalties,
                             int64_t target, double *left) {
    const int64_t count = of->rows->count, width = of->width - FIRST_REGRESSOR;
    double design[FIRST_FEATURE + MOST_FEATURES];
    of->target = target;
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
static double add_ratio(const sampling *sample, const double *tops, const double *bottoms,
                        double *scores) {
    const double ratio = weighted_ratio(sample, tops, bottoms).value;
    const double bottom = weighted_mean(sample, bottoms).value;
    for (int64_t row = 0; row < sample->count; row++)
        scores[row] += ratio + (tops[row] - ratio * bottoms[row]) / bottom;
    return ratio;
}

static ew_status add_slope(const ew_host *host, comparison *of, double *scores) {
    const int64_t count = of->rows->count;
    double *tops = EW_NEW(host, double, 2 * count), *bottoms = tops + count;
    if (!tops)
        return EW_FAILED;
    double penalties[FIRST_FEATURE + MOST_FEATURES] = {0};
    set_penalties(of, penalties);
    EW_TRY(partial_out(host, of, penalties, RESIDUAL, tops));
    EW_TRY(partial_out(host, of, penalties, TREATMENT, bottoms));
    for (int64_t row = 0; row < count; row++) {
        const double lever = takes_part(of, row) ? bottoms[row] * group_weight(of, row) : 0;
        tops[row] *= lever;
        bottoms[row] *= lever;
    }
    add_ratio(of->sample, tops, bottoms, scores);
    host->release(host, tops);
    return EW_OK;
}

/* The scores come with the modelled effect. A group's rows share their means, so groups are the
 * clusters, unless the study's own give the wider interval. */
static ew_status compare(const ew_host *host, comparison *of, double level, double *scores,
                         effect_scores *effect) {
    int64_t mixed;
    average_groups(of);
    EW_TRY(count_mixed_groups(host, of, &mixed));
    if (mixed < FEWEST_MIXED_GROUPS)
        return EW_OK;
    EW_TRY(add_slope(host, of, scores));
    ew_rows grouped = ew_rows_slice(of->rows, 0, of->rows->count);
    grouped.clusters = of->groups.of_row;
    sampling by_group;
    EW_TRY(sampling_of(host, &grouped, &by_group));
    const measured own = weighted_mean(&by_group, scores),
                   given = weighted_mean(of->sample, scores);
    measured wider = given.standard_error > own.standard_error ? given : own;
    wider.degrees = fmin(wider.degrees, mixed - 1.0);
    if (isfinite(wider.value + wider.standard_error))
        *effect = (effect_scores){.scores = scores, .estimate = interval_of(wider, level)};
    host->release(host, by_group.totals);
    return EW_OK;
}

/* Starts the scores with the modelled effect. */
static ew_status describe_arm(const ew_host *host, const weighting *by, int64_t arm,
                              const comparison *of, double *scores) {
    const ew_rows *rows = of->rows;
    double *effects = EW_NEW(host, double, rows->count);
    if (!effects)
        return EW_FAILED;
    for (int64_t row = 0; row < rows->count; row++)
        effects[row] = by->shares[row] * (expected_of(by, row, arm) - expected_of(by, row, 0));
    const double mean = add_ratio(of->sample, effects, by->shares, scores);
    for (int64_t row = 0; row < rows->count; row++) {
        const double *chances =
            by->people->helpers.propensity + row * rows->schema->treatment_count;
        const bool treated = rows->treatments[row] == arm;
        double *cells = of->cells + row * FIRST_FEATURE;
        cells[TREATMENT] = treated;
        cells[RESIDUAL] = treated || rows->treatments[row] == 0 ? residual_of(by, row) : NAN;
        cells[EXPECTED_TREATMENT] = chances[arm] / fmax(chances[0] + chances[arm], 1e-12);
        cells[EXPECTED_OUTCOME] = expected_of(by, row, 0);
        cells[VARIATION] = treated * (expected_of(by, row, arm) - expected_of(by, row, 0) - mean);
    }
    host->release(host, effects);
    return EW_OK;
}

static ew_status score_arms(const ew_host *host, const ew_question *question, int32_t target,
                            grouping groups, effect_scores *effects) {
    population people;
    weighting by;
    EW_TRY(gather_population(host, question, &people));
    if (people.helpers.fold_count == 0)
        return EW_OK;
    EW_TRY(weigh_for_target(host, &people, target, &by));
    comparison of = {&people.rows, &people.sample, groups, .of_arms = true};
    EW_TRY(begin(host, &of));
    for (int64_t arm = 1; arm < people.rows.schema->treatment_count; arm++) {
        double *scores = EW_NEW(host, double, people.rows.count);
        EW_TRY(scores ? describe_arm(host, &by, arm, &of, scores) : EW_FAILED);
        EW_TRY(compare(host, &of, question->level, scores, &effects[arm - 1]));
    }
    host->release(host, of.cells);
    return EW_OK;
}

static ew_status score_dose(const ew_host *host, const ew_question *question, grouping groups,
                            effect_scores *slope) {
    const ew_rows *rows = question->rows;
    const double *doses = question->data->train->dose;
    const double *of_dose, *of_outcome;
    EW_TRY(expect_dose_and_outcome(host, question, &of_dose, &of_outcome));
    if (!of_dose)
        return EW_OK;
    sampling sample;
    EW_TRY(sampling_of(host, rows, &sample));
    comparison of = {rows, &sample, groups, .of_arms = false};
    EW_TRY(begin(host, &of));
    for (int64_t row = 0; row < rows->count; row++) {
        double *cells = of.cells + row * FIRST_FEATURE;
        cells[TREATMENT] = doses[row];
        cells[RESIDUAL] = rows->outcomes[row] - of_outcome[row];
        cells[EXPECTED_TREATMENT] = of_dose[row];
        cells[EXPECTED_OUTCOME] = of_outcome[row];
    }
    double *scores = EW_NEW(host, double, rows->count);
    EW_TRY(scores ? compare(host, &of, question->level, scores, slope) : EW_FAILED);
    host->release(host, of.cells);
    return EW_OK;
}

ew_status score_within(const ew_host *host, const ew_question *question, int32_t target,
                       grouping groups, effect_scores *effects) {
    memset(effects, 0, effect_count(question->rows->schema) * sizeof *effects);
    return question->data->train->dose ? score_dose(host, question, groups, effects)
                                       : score_arms(host, question, target, groups, effects);
}
