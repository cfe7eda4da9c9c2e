/* A gap is filled in and flagged, which adjusts for having a gap and not for the value that it
 * hides. So the effect on complete rows is set beside that on the others. */
#include "../effect.h"
#include "checks.h"
#include "gap_marks.h"

#include <math.h>
#include <string.h>

enum { COMPLETE, LACKING, FEWEST_ROWS = 10, MOST_NAMED = 3 };

/* A column goes with the treatment if their correlation is this many standard errors. */
static const double LEAST_CORRELATION = 2.5;

/* The level of the test for stretching an interval. Such gaps are likely to bias, so it is lax,
 * unless so small a share of the rows is complete that their noise would swamp the answer. */
static const double SUSPICION = 0.8, LEAST_COMPLETE = 0.25;

/* Nothing is done if the average would move by less of its standard error than this. */
static const double LEAST_SHIFT = 0.5;

/* Of one arm against the control, or of the dose. */
typedef struct {
    const averages *given;
    const ew_rows *rows;
    const bool *marks; /* by feature: whether it marks gaps */
    int64_t arm;
    int32_t *groups; /* by row: COMPLETE or LACKING */
} contrast;

/* NAN for a row of another arm. */
static double treatment_of(const contrast *of, int64_t row) {
    if (!of->given->by)
        return of->given->question->data->train->dose[row];
    const int32_t arm = of->rows->treatments[row];
    return arm == of->arm ? 1 : arm == 0 ? 0 : NAN;
}

/* Among the rows in which `mark` shows no gap. */
static bool is_correlated(const contrast *of, int64_t feature, int64_t mark) {
    double count = 0, means[2] = {0}, squares[2] = {0}, products = 0;
    for (int64_t row = 0; row < of->rows->count; row++) {
        const float *values = of->rows->covariates + row * of->rows->schema->feature_count;
        const double steps[] = {values[feature] - means[0], treatment_of(of, row) - means[1]};
        if (is_gap(of->rows, row, mark) || isnan(steps[1]))
            continue;
        const double share = 1 / ++count;
        for (int k = 0; k < 2; k++) {
            means[k] += share * steps[k];
            squares[k] += (1 - share) * steps[k] * steps[k];
        }
        products += (1 - share) * steps[0] * steps[1];
    }
    return fabs(products) * sqrt(count) > LEAST_CORRELATION * sqrt(squares[0] * squares[1]);
}

static bool goes_with_treatment(const contrast *of, int64_t mark) {
    const ew_schema *schema = of->rows->schema;
    const char *column = ew_feature_at(schema, mark)->column;
    for (int64_t j = 0; j < schema->feature_count; j++) {
        const ew_feature *feature = ew_feature_at(schema, j);
        const bool holds_values = !of->marks[j] || feature->kind == EW_FEATURE_NUMBER;
        if (holds_values && strcmp(feature->column, column) == 0 && is_correlated(of, j, mark))
            return true;
    }
    return false;
}

/* Marks the rows that lack a column which goes with the treatment, and names the first few such. */
static const char *mark_gaps(const contrast *of) {
    const ew_rows *rows = of->rows;
    const char *names = "", *last = NULL;
    memset(of->groups, COMPLETE, rows->count * sizeof *of->groups);
    for (int64_t mark = 0, named = 0; mark < rows->schema->feature_count; mark++) {
        const ew_feature *feature = ew_feature_at(rows->schema, mark);
        if (!of->marks[mark] || !goes_with_treatment(of, mark))
            continue;
        for (int64_t row = 0; row < rows->count; row++)
            of->groups[row] |= is_gap(rows, row, mark);
        if (last && strcmp(feature->column, last) == 0)
            continue;
        last = feature->column;
        if (named++ < MOST_NAMED)
            names = words(of->given->out, "%s%s'%.200s'%s", names, *names ? " or " : "", last,
                          feature->kind == EW_FEATURE_NUMBER ? " (if 0 stands for no value)" : "");
        else if (named == MOST_NAMED + 1)
            names = words(of->given->out, "%s or others", names);
    }
    return names;
}

static double share_complete(const contrast *of) {
    double count = 0;
    for (int64_t row = 0; row < of->rows->count; row++)
        count += of->groups[row] == COMPLETE;
    return count / of->rows->count;
}

typedef struct {
    ew_estimate estimate;
    double degrees;
    int64_t rows; /* for arms, those of the smaller */
} group_effect;

static ew_status effect_on(const contrast *of, int32_t group, group_effect *effect) {
    const ew_host *host = of->given->out->host;
    const scope within = {of->given->by, of->given->question->level, of->groups, group};
    arm_mean own = {0}, base = {0};
    EW_TRY(estimate_mean(host, within, of->arm, &own));
    EW_TRY(estimate_mean(host, within, 0, &base));
    *effect = (group_effect){difference_of(within, &own, &base), degrees_of_difference(&own, &base),
                             own.rows < base.rows ? own.rows : base.rows};
    host->release(host, own.shifts);
    host->release(host, base.shifts);
    return EW_OK;
}

static ew_status slope_on(const contrast *of, int32_t group, group_effect *effect) {
    const ew_host *host = of->given->out->host;
    const ew_rows *rows = of->rows;
    const double *of_dose, *of_outcome;
    sampling sample;
    EW_TRY(expect_dose_and_outcome(host, of->given->question, &of_dose, &of_outcome));
    EW_TRY(sampling_of(host, rows, &sample));
    double *products = EW_NEW(host, double, 2 * rows->count), *squares = products + rows->count;
    if (!products)
        return EW_FAILED;
    for (int64_t row = 0; row < rows->count; row++) {
        const double excess = of->groups[row] == group ? treatment_of(of, row) - of_dose[row] : NAN;
        products[row] = excess * (rows->outcomes[row] - of_outcome[row]);
        squares[row] = excess * excess;
    }
    const measured slope = weighted_ratio(&sample, products, squares);
    *effect =
        (group_effect){interval_of(slope, of->given->question->level), slope.degrees, slope.rows};
    host->release(host, products);
    host->release(host, sample.totals);
    return EW_OK;
}

static bool differ(const group_effect on[2], double level) {
    const ew_estimate complete = on[COMPLETE].estimate, lacking = on[LACKING].estimate;
    return on[COMPLETE].rows >= FEWEST_ROWS && on[LACKING].rows >= FEWEST_ROWS &&
           fabs(complete.value - lacking.value) >
               critical_value(level, fmin(on[COMPLETE].degrees, on[LACKING].degrees)) *
                   hypot(complete.standard_error, lacking.standard_error);
}

static ew_status check_contrast(const contrast *of) {
    writer *out = of->given->out;
    const char *names = mark_gaps(of);
    if (!*names)
        return written(out);
    group_effect on[2];
    for (int32_t group = COMPLETE; group <= LACKING; group++)
        EW_TRY((of->given->by ? effect_on : slope_on)(of, group, &on[group]));
    const ew_estimate *average = &of->given->effects[of->arm - 1];
    const bool alarming = differ(on, alarm_level(out->schema));
    const bool suspect = differ(on, SUSPICION) && share_complete(of) >= LEAST_COMPLETE;
    if (!(alarming || suspect) ||
        fabs(on[COMPLETE].estimate.value - average->value) < LEAST_SHIFT * average->standard_error)
        return EW_OK;
    second_opinion opinion = {"effect_on_complete_rows", on[COMPLETE].estimate,
                              .comparison = words(out, "the rows with no gap in %s", names)};
    if (alarming)
        opinion.alarm = words(
            out, "Rows that lack %s cannot be adjusted for it, and show another effect.", names);
    return stretch(of->given, of->arm, opinion);
}

ew_status allow_for_gaps(const averages *given) {
    const ew_host *host = given->out->host;
    const ew_rows *rows = given->by ? &given->by->people->rows : given->question->rows;
    int32_t *groups = EW_NEW(host, int32_t, rows->count);
    bool *marks = EW_NEW(host, bool, rows->schema->feature_count);
    if (!groups || !marks)
        return EW_FAILED;
    for (int64_t j = 0; j < rows->schema->feature_count; j++)
        marks[j] = marks_gaps(rows, j);
    for (int64_t arm = 1; arm <= effect_count(rows->schema); arm++)
        EW_TRY(check_contrast(&(contrast){given, rows, marks, arm, groups}));
    host->release(host, groups);
    host->release(host, marks);
    return EW_OK;
}
