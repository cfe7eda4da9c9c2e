#include "segments.h"

#include "../aipw/equality.h"
#include "../claims.h"
#include "../groups.h"
#include "../multiplicity.h"
#include "split.h"

#define SECTION "Segments"

ew_status validate_segments(const ew_host *host, const unit_set *units, ew_texts columns) {
    const ew_rows *rows = units->split->rows;
    writer out = {host, .schema = rows->schema};
    EW_TRY(validate_columns(host, rows->schema, "by", columns));
    for (int64_t c = 0; units->of_row && c < columns.count; c++) {
        division by;
        EW_TRY(divide_rows(&out, rows, columns.items[c], MOST_NAMED_LEVELS, &by));
        for (int64_t i = 0; i < rows->count; i++)
            if (by.of_row[i] != by.of_row[first_row_of(units, unit_of(units, i))])
                return EW_REFUSE(host,
                                 "`by` names '%s', which differs between row %ld and another of "
                                 "the same '%s'; name a column that was settled for each unit "
                                 "before the experiment",
                                 by.column, row_number_of(units, i), units->column);
        host->release(host, by.of_row);
    }
    return EW_OK;
}

static ew_status test_balance(const experiment *study, const division *by, bool *is_moved) {
    const unit_set *units = &study->units;
    arm_mean *shares = EW_NEW(study->out.host, arm_mean, units->arm_count);
    if (!shares)
        return EW_FAILED;
    *is_moved = is_listed(study->covariates.moved, by->column);
    for (int32_t group = 0; group < by->count && !*is_moved; group++) {
        for (int64_t u = 0; u < units->count; u++)
            study->scores[u] = by->of_row[first_row_of(units, u)] == group;
        EW_TRY(measure_arms(study->out.host, units, study->scores, shares));
        *is_moved = imbalance_p(shares, units->arm_count) * (double)by->count < BEYOND_CHANCE;
    }
    return EW_OK;
}

/* The test is for one look at groups that are independent. Otherwise its p-value is NAN. */
static ew_status test_sameness(const experiment *study, const comparison *groups, int64_t count,
                               int64_t arm, double *p_value) {
    *p_value = NAN;
    if (study->rule.planned || study->units.sample.clusters)
        return EW_OK;
    double *values = EW_NEW(study->out.host, double, (count * (2 + count)));
    if (!values)
        return EW_FAILED;
    double *degrees = values + count;
    estimate_set set = {0, values, degrees, degrees + count, INFINITY};
    for (int64_t g = 0; g < count; g++)
        set.count += can_compare(&groups[g], arm);
    for (int64_t g = 0, k = 0; g < count; g++) {
        if (!can_compare(&groups[g], arm))
            continue;
        const ew_estimated_mean difference = difference_from_control(groups[g].arms, arm);
        values[k] = difference.value;
        degrees[k] = difference.degrees;
        set.covariance[k++ * (set.count + 1)] = pow(difference.standard_error, 2);
    }
    return test_equality(study->out.host, &set, p_value);
}

static ew_status give_groups(experiment *study, const division *by, const comparison *groups,
                             int64_t arm) {
    writer *out = &study->out;
    double *marks = EW_NEW(out->host, double, 3 * by->count);
    const char **details = EW_NEW(out->host, const char *, by->count);
    if (!marks || !details)
        return EW_FAILED;
    double *low = marks + by->count, *high = low + by->count;
    const double unit = groups->measured->is_chance ? 100 : 1;
    for (int64_t g = 0; g < by->count; g++) {
        marks[g] = low[g] = high[g] = NAN;
        details[g] = "too few to compare";
        if (!can_compare(&groups[g], arm))
            continue;
        ew_estimate effect =
            test_difference(study->rule, difference_from_control(groups[g].arms, arm));
        ew_estimate lift = lift_of(study->rule, &groups[g], arm);
        effect.treatment = lift.treatment = out->schema->treatment_names[arm];
        effect.group = lift.group = group_words(out, by, g);
        EW_TRY(give_quantity(out, "effect", effect));
        if (isfinite(lift.value))
            EW_TRY(give_quantity(out, "lift", lift));
        marks[g] = unit * effect.value, low[g] = unit * effect.low, high[g] = unit * effect.high;
        details[g] =
            isfinite(lift.low) ? words(out, "a lift of %s%%", number_words(out, lift.value)) : "";
    }
    if (arm > MOST_PLOTTED_ARMS)
        return EW_OK;
    const ew_series series[] = {{sizeof(ew_series), .count = by->count, .y = marks, .low = low,
                                 .high = high, .names = by->labels, .details = details}};
    return give_plot(
        out, (ew_plot){.kind = EW_PLOT_LIST,
                       .section = SECTION,
                       .title = words(out, "The effect of %s on %s, by %s", arm_words(out, arm),
                                      groups->measured->name, by->column),
                       .y_label = unit > 1 ? "percentage points" : "effect",
                       .caption = "Each interval is for its own segment, with no "
                                  "allowance for looking at several.",
                       EW_SERIES(series)});
}

/* Fills a p-value for each variant. */
static ew_status study_column(experiment *study, const metric *outcome, const char *column,
                              double *p_values) {
    writer *out = &study->out;
    division by;
    bool is_moved;
    EW_TRY(divide_rows(out, study->units.split->rows, column, MOST_NAMED_LEVELS, &by));
    EW_TRY(test_balance(study, &by, &is_moved));
    if (is_moved) {
        ew_log(out->host, EW_LOG_WARNING,
               "there are no effects by '%s': it differs between the arms beyond chance, so the "
               "arms are not alike within its groups; name a column from before the experiment",
               column);
        return EW_OK;
    }
    comparison *groups = EW_NEW(out->host, comparison, by.count);
    if (!groups)
        return EW_FAILED;
    for (int32_t g = 0; g < by.count; g++)
        EW_TRY(compare_arms(study, outcome, by.of_row, g, &groups[g]));
    for (int64_t arm = 1; arm < study->units.arm_count; arm++) {
        EW_TRY(give_groups(study, &by, groups, arm));
        EW_TRY(test_sameness(study, groups, by.count, arm, &p_values[arm - 1]));
    }
    out->host->release(out->host, by.of_row);
    return EW_OK;
}

static ew_status tell_sameness(experiment *study, const char *column, int64_t arm, double p_value) {
    writer *out = &study->out;
    EW_TRY(give_quantity(out, "heterogeneity_p_adjusted",
                         (ew_estimate){.treatment = out->schema->treatment_names[arm],
                                       .group = column,
                                       .value = p_value,
                                       NAN,
                                       NAN,
                                       NAN}));
    const char *text = words(out, "The effect of %s %s by '%s' (%s).", arm_words(out, arm),
                             p_value < 1 - study->rule.level ? "differs" : "is not shown to differ",
                             column, p_words(out, p_value));
    return give_finding(out, (ew_finding){.section = SECTION, .text = text});
}

ew_status give_segments(experiment *study, const metric *outcome, ew_texts columns) {
    const int64_t variants = study->units.arm_count - 1, count = columns.count * variants;
    double *p_values = EW_NEW(study->out.host, double, count);
    if (!p_values)
        return EW_FAILED;
    for (int64_t k = 0; k < count; k++)
        p_values[k] = NAN;
    for (int64_t c = 0; c < columns.count; c++)
        EW_TRY(study_column(study, outcome, columns.items[c], p_values + c * variants));
    EW_TRY(adjust_for_many(study->out.host, p_values, count));
    for (int64_t k = 0; k < count; k++)
        if (!isnan(p_values[k]))
            EW_TRY(
                tell_sameness(study, columns.items[k / variants], 1 + k % variants, p_values[k]));
    return EW_OK;
}
