/* What the outcome model missed of a level shows in the residuals of the level's other rows. Adding
 * their mean to each row's expected outcome moves an arm's effect by
 *
 *     - mean of (the row's signed multiplier x that mean of the others' residuals)
 *
 * which is 0 on average if either helper model has the levels right. */
#include "leftovers.h"

#include "../groups.h"

#include <math.h>
#include <string.h>

enum { FEWEST_LEVELS = 30 };

/* The level of the test, before it is shared among the arms. */
static const double FALSE_ALARMS = 0.01;

/* 0 for a row that is alone in its level. */
static ew_status others_residuals(const ew_host *host, const weighting *by, const division *levels,
                                  double **others) {
    const population *people = by->people;
    double *sums = EW_NEW(host, double, levels->count);
    double *sizes = EW_NEW(host, double, levels->count);
    *others = EW_NEW(host, double, people->rows.count);
    if (!sums || !sizes || !*others)
        return EW_FAILED;
    for (int64_t i = 0; i < people->observed_count; i++) {
        sums[levels->of_row[i]] += residual_of(by, i);
        sizes[levels->of_row[i]]++;
    }
    for (int64_t i = 0; i < people->observed_count; i++) {
        const int32_t level = levels->of_row[i];
        if (sizes[level] > 1)
            (*others)[i] = (sums[level] - residual_of(by, i)) / (sizes[level] - 1);
    }
    return EW_OK;
}

/* Rows of a level share their residuals, so levels are its clusters, unless the study's own give
 * the wider interval. */
static ew_status measure_shift(const ew_host *host, const weighting *by, const division *levels,
                               const double *others, int64_t arm, measured *shift) {
    ew_rows rows = by->people->rows;
    rows.clusters = levels->of_row;
    sampling by_level;
    EW_TRY(sampling_of(host, &rows, &by_level));
    double *scores = EW_NEW(host, double, rows.count);
    if (!scores)
        return EW_FAILED;
    for (int64_t i = 0; i < rows.count; i++)
        scores[i] = ((rows.treatments[i] == 0) - (rows.treatments[i] == arm)) * by->multipliers[i] *
                    others[i];
    *shift = weighted_ratio(&by_level, scores, by->shares);
    const measured as_sampled = weighted_ratio(&by->people->sample, scores, by->shares);
    if (as_sampled.standard_error > shift->standard_error)
        *shift = as_sampled;
    host->release(host, scores);
    host->release(host, by_level.totals);
    return EW_OK;
}

static ew_status warn(writer *out, const division *levels, int64_t arm, double from, double to) {
    const double unit = effect_unit(out->schema);
    const char *text = words(
        out,
        "Its %ld levels have too few rows each for the helper models to learn. Comparing rows "
        "within a level moves the effect of '%.200s' from %s to about %s%s, and the interval does "
        "not allow for that. Merge the levels, or set the answer beside that of `sensitivity` with "
        "`adjust: regression`",
        (long)levels->count, arm_words(out, arm), number_words(out, unit * from),
        number_words(out, unit * to), unit == 1 ? "" : " percentage points");
    const char *headline = words(out, "'%.200s' still confounds this.", levels->column);
    ew_log(out->host, EW_LOG_WARNING, "AIPW's average: %s %s", headline, text);
    return give_finding(out, (ew_finding){.topic = EW_TOPIC_ANSWER,
                                          .headline = headline,
                                          .text = words(out, "%s.", text)});
}

static ew_status check_column(writer *out, scope whole, const arm_mean *means, const char *column,
                              int64_t level_count) {
    const int64_t arms = out->schema->treatment_count;
    division levels;
    double *others;
    EW_TRY(divide_rows(out, &whole.by->people->rows, column, level_count, &levels));
    EW_TRY(others_residuals(out->host, whole.by, &levels, &others));
    for (int64_t arm = 1; arm < arms; arm++) {
        measured shift;
        EW_TRY(measure_shift(out->host, whole.by, &levels, others, arm, &shift));
        const ew_estimate effect = difference_of(whole, means + arm, means);
        const double chance =
            critical_value(1 - FALSE_ALARMS / (arms - 1), shift.degrees) * shift.standard_error;
        if (fabs(shift.value) > chance && fabs(shift.value) > effect.standard_error)
            return warn(out, &levels, arm, effect.value, effect.value + shift.value);
    }
    return EW_OK;
}

ew_status check_leftovers(writer *out, scope whole, const arm_mean *means) {
    const ew_schema *schema = out->schema;
    if (whole.by->people->known)
        return EW_OK;
    for (int64_t j = 0; j < schema->feature_count;) {
        const char *column = ew_feature_at(schema, j)->column;
        int64_t levels = 0;
        for (; j < schema->feature_count && !strcmp(ew_feature_at(schema, j)->column, column); j++)
            levels += ew_feature_at(schema, j)->kind == EW_FEATURE_LEVEL;
        if (levels >= FEWEST_LEVELS)
            EW_TRY(check_column(out, whole, means, column, levels));
    }
    return EW_OK;
}
