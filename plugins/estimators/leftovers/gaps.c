/* A gap is filled in and flagged, which adjusts for having a gap and not for the value that it
 * hides. So the effect on complete rows is set beside that on the others. */
#include "leftovers.h"

#include <math.h>
#include <string.h>

enum { COMPLETE, LACKING, FEWEST_IN_ARM = 10, MOST_NAMED = 3 };

/* A column goes with the arm if its means differ by this many standard errors. */
static const double LEAST_IMBALANCE = 2.5;

/* A gap between the effects is no cause for alarm if it moves the average by less of its standard
 * error than this. */
static const double LEAST_SHIFT = 0.5;

/* Between an arm and the control, among the rows that `flag` does not mark as filled in. */
static bool is_unbalanced(const ew_rows *rows, int64_t arm, int64_t feature, int64_t flag) {
    double counts[2] = {0}, means[2] = {0}, squares = 0;
    for (int64_t row = 0; row < rows->count; row++) {
        const float *values = rows->covariates + row * rows->schema->feature_count;
        const int side = rows->treatments[row] == arm;
        if (values[flag] != 0 || !(side || rows->treatments[row] == 0))
            continue;
        const double step = values[feature] - means[side];
        means[side] += step / ++counts[side];
        squares += step * (values[feature] - means[side]);
    }
    return fmin(counts[0], counts[1]) >= FEWEST_IN_ARM &&
           fabs(means[1] - means[0]) > LEAST_IMBALANCE * sqrt(squares / counts[0] / counts[1]);
}

static bool goes_with_arm(const ew_rows *rows, int64_t arm, int64_t flag) {
    const char *column = ew_feature_at(rows->schema, flag)->column;
    for (int64_t j = 0; j < rows->schema->feature_count; j++)
        if (j != flag && strcmp(ew_feature_at(rows->schema, j)->column, column) == 0 &&
            is_unbalanced(rows, arm, j, flag))
            return true;
    return false;
}

/* Marks the rows that lack a column which goes with the arm, and names the first few such. */
static const char *mark_gaps(writer *out, const ew_rows *rows, int64_t arm, int32_t *groups) {
    const int64_t width = rows->schema->feature_count;
    const char *names = "";
    memset(groups, COMPLETE, rows->count * sizeof *groups);
    for (int64_t flag = 0, named = 0; flag < width; flag++) {
        const ew_feature *feature = ew_feature_at(rows->schema, flag);
        if (feature->kind != EW_FEATURE_MISSING || !goes_with_arm(rows, arm, flag))
            continue;
        for (int64_t row = 0; row < rows->count; row++)
            groups[row] |= rows->covariates[row * width + flag] != 0;
        if (named++ < MOST_NAMED)
            names = words(out, "%s%s'%.200s'", names, *names ? " or " : "", feature->column);
        else if (named == MOST_NAMED + 1)
            names = words(out, "%s or others", names);
    }
    return names;
}

/* The standard error is NAN if the group has too few rows of either arm. */
static ew_status effect_on(const ew_host *host, scope group, int64_t arm, ew_estimate *effect,
                           double *degrees) {
    arm_mean own = {0}, base = {0};
    EW_TRY(estimate_mean(host, group, arm, &own));
    EW_TRY(estimate_mean(host, group, 0, &base));
    *effect = difference_of(group, &own, &base);
    *degrees = fmin(*degrees, degrees_of_difference(&own, &base));
    if (own.rows < FEWEST_IN_ARM || base.rows < FEWEST_IN_ARM)
        effect->standard_error = NAN;
    host->release(host, own.shifts);
    host->release(host, base.shifts);
    return EW_OK;
}

static ew_status check_arm(const averages *given, scope whole, int64_t arm, int32_t *groups) {
    writer *out = given->out;
    const char *names = mark_gaps(out, &whole.by->people->rows, arm, groups);
    if (!*names)
        return written(out);
    ew_estimate on[2];
    double degrees = INFINITY;
    for (int32_t group = COMPLETE; group <= LACKING; group++)
        EW_TRY(effect_on(out->host, (scope){whole.by, whole.level, groups, group}, arm, on + group,
                         &degrees));
    const ew_estimate *average = &given->effects[arm - 1];
    const double error = hypot(on[COMPLETE].standard_error, on[LACKING].standard_error);
    const bool differ =
        fabs(on[COMPLETE].value - on[LACKING].value) >
            critical_value(alarm_level(out->schema), degrees) * error &&
        fabs(on[COMPLETE].value - average->value) > LEAST_SHIFT * average->standard_error;
    if (!differ)
        return EW_OK;
    on[COMPLETE].quantity = "effect_on_complete_rows";
    const char *alarm =
        words(out, "Rows that lack %s cannot be adjusted for it, and show another effect.", names);
    return stretch(given, arm, (second_opinion){on[COMPLETE], "the other rows", alarm});
}

ew_status allow_for_gaps(const averages *given, scope whole) {
    const ew_host *host = given->out->host;
    int32_t *groups = EW_NEW(host, int32_t, whole.by->people->rows.count);
    if (!groups)
        return EW_FAILED;
    for (int64_t arm = 1; arm < given->out->schema->treatment_count; arm++)
        EW_TRY(check_arm(given, whole, arm, groups));
    host->release(host, groups);
    return EW_OK;
}
