/* A time beside a flag that says whether it ended in an event. The numbers of a censored time look
 * like any others, so names prompt this. */
#include "groups.h"
#include "names.h"
#include "sample.h"

static const char events[] = "died|dead|death|deceased|observed|failed|failure|relapse|relapsed|"
                             "recurred|recurrence|progressed|churn|churned|delta";
static const char statuses[] = "status|event|censored|censor|cens|censoring|fustat";
static const char times[] = "time|futime|stime|survtime|duration|followup|survival|days|months|"
                            "weeks|years|os|pfs|tenure";

static bool names_an_event(const char *name) {
    return (has_word(name, events) || has_word(name, statuses)) &&
           !has_word(name, "marital|smoking|employment|prior|previous|history|baseline|before");
}

static bool could_be_times(const double *values, int64_t count, int64_t different) {
    for (int64_t i = 0; i < count; i++)
        if (values[i] < 0)
            return false;
    return different > 5;
}

static ew_status ask(const ew_host *host, const ew_inspection *inspection, const char *column,
                     const char *time, const char *event) {
    return ask_about(
        inspection, column, 0,
        ew_format(host,
                  "'%s' may say whether the time '%s' ended in an event, or only in the end of "
                  "follow-up. Are those times censored?",
                  event, time),
        "they are not",
        (ew_interpretation){"they are, which calls for a survival analysis",
                            .flags = ew_format(host, "--outcome %s --event %s", time, event)});
}

static ew_status check_column(const ew_host *host, const ew_inspection *inspection,
                              const sample *rows, const ew_sheet_column *column, double *values) {
    const ew_schema *schema = rows->sheet->rows->schema;
    const char *name = column->name, *outcome = schema->outcome_column;
    const bool is_binary = schema->outcome_kind == EW_OUTCOME_BINARY;
    if (is_binary ? !names_an_event(outcome) || !has_word(name, "time|futime|stime|followup")
                  : !names_an_event(name))
        return EW_OK;
    grouping own = {.row_count = rows->count}, outcomes = own;
    read_column(rows, column, values);
    EW_TRY(divide_groups(host, values, &own));
    EW_TRY(divide_groups(host, rows->outcomes, &outcomes));
    if (is_binary)
        return column->kind == EW_SHEET_NUMBERS && could_be_times(values, rows->count, own.count)
                   ? ask(host, inspection, name, name, outcome)
                   : EW_OK;
    const bool related =
        fabs(correlation(values, rows->ranks, rows->count)) * sqrt(rows->count) > 2;
    const bool likely =
        has_word(outcome, times) || (related && (is_covariate(column) || has_word(name, statuses)));
    return own.count == 2 && likely && could_be_times(rows->outcomes, rows->count, outcomes.count)
               ? ask(host, inspection, name, outcome, name)
               : EW_OK;
}

static ew_status find_censoring(const ew_host *host, const ew_inspection *inspection) {
    sample rows;
    EW_TRY(draw_stretches(host, inspection->sheet, &rows));
    double *values = EW_NEW(host, double, rows.count);
    FOR_COLUMNS (column, inspection->sheet)
        if (values && has_no_role(column) && !(column->uses & (EW_USE_LISTED | EW_USE_CONFIRMED)))
            EW_TRY(check_column(host, inspection, &rows, column, values));
    return values ? EW_OK : EW_FAILED;
}

CHECK_PLUGIN("censoring", find_censoring, "Asks whether the outcome is a censored time")
