#include "events.h"

#include "names.h"
#include "sample.h"

#include <elsewise/sdk/words.h>
#include <strings.h>

/* The two values as the design orders them, the event last. Both stay NULL unless there are two. */
static ew_status find_values(const ew_host *host, const ew_sheet *sheet,
                             const ew_sheet_column *column, const char *texts[2]) {
    int64_t rows[2] = {0};
    double low = INFINITY, high = -INFINITY;
    for (int64_t i = 0; i < sheet->rows->count; i++) {
        const double value = column->number(column, i);
        if (value < low)
            low = value, rows[0] = i;
        if (value > high)
            high = value, rows[1] = i;
    }
    if (!(low < high))
        return EW_OK;
    for (int k = 0; k < 2; k++) {
        const char *word = column->text(column, rows[k]);
        texts[k] = word ? word : ew_format(host, "%.15g", k ? high : low);
        if (!texts[k])
            return EW_FAILED;
    }
    if (column->kind == EW_VALUES_LABELS && strcasecmp(texts[0], texts[1]) > 0) {
        const char *last = texts[0];
        texts[0] = texts[1], texts[1] = last;
    }
    return EW_OK;
}

/* A flag, unless its name says that it marks those without the event. */
static bool is_plain(const char *name, const char *const texts[2]) {
    const bool is_flag = (strcmp(texts[0], "0") == 0 && strcmp(texts[1], "1") == 0) ||
                         (ew_truth_of(texts[0]) == 0 && ew_truth_of(texts[1]) == 1);
    return is_flag && !has_word(name, "cens*|cnsr|alive|living|survived|active|retained|ongoing");
}

static ew_status check_coding(const ew_host *host, const ew_inspection *inspection,
                              const char *name, const char *const texts[2]) {
    const char *premises[] = {ew_format(host, "it is %s", texts[0]),
                              ew_format(host, "it is %s", texts[1])};
    const char *question = ew_format(
        host, "'%s' is %s or %s. Which of them is the event, the other being the end of follow-up?",
        name, texts[0], texts[1]);
    return ask(inspection,
               (ew_suspicion){.column = name,
                              .question = premises[0] && premises[1] ? question : NULL,
                              {premises[1], EW_SETTINGS({"event_value", texts[1], NULL})},
                              {premises[0], EW_SETTINGS({"event_value", texts[0], NULL})}});
}

/* A longer time is taken as better, which it is not if the event is a recovery or a sale. */
static ew_status check_aim(const ew_host *host, const ew_inspection *inspection, const char *name,
                           const char *value) {
    const char *better = inspection->option(inspection, "better");
    const bool affirms = strcmp(value, "0") != 0 && ew_truth_of(value) != 0;
    const int goodness = goodness_of(value) ? goodness_of(value)
                         : affirms          ? goodness_of(name) + has_word(name, "discharge*")
                                            : 0;
    if (goodness <= 0 || (better && strcmp(better, "auto") != 0))
        return EW_OK;
    return ask(
        inspection,
        (ew_suspicion){
            .traits = EW_SUSPECTS_ADVICE,
            name,
            ew_format(host, "Should recommendations put off '%s = %s', or hasten it?", name, value),
            {"a longer time is better", EW_SETTINGS({"better", "higher", NULL})},
            {"a shorter time is better", EW_SETTINGS({"better", "lower", NULL})}});
}

/* A second time from the same follow-up, as to a relapse, is on one side of the first and often
 * stops with it. Fills `equal` with where it does. */
static bool is_twin_time(const sample *rows, const double *values, double *equal) {
    double below = 0, above = 0, late_ties = 0, mean = 0;
    for (int64_t i = 0; i < rows->count; i++)
        mean += rows->outcomes[i] / (double)rows->count;
    for (int64_t i = 0; i < rows->count; i++) {
        equal[i] = values[i] == rows->outcomes[i];
        below += values[i] < rows->outcomes[i];
        above += values[i] > rows->outcomes[i];
        late_ties += equal[i] > 0 && rows->outcomes[i] > mean;
    }
    return 100 * fmin(below, above) < (double)rows->count &&
           late_ties >= fmax(FEWEST_ROWS, 0.05 * (double)rows->count);
}

/* That time's own flag goes with it. */
static ew_status check_twin(const ew_host *host, const ew_inspection *inspection,
                            const sample *rows, const char *name, double *values,
                            const double *equal) {
    ew_setting settings[] = {{"exclude", name, NULL}, {"exclude", NULL, NULL}};
    double closest = 0.7;
    FOR_COLUMNS (column, inspection->sheet) {
        if (!is_unvouched(column) || column->name == name)
            continue;
        read_column(rows, column, values);
        const double link = fabs(correlation(values, equal, rows->count));
        if (link > closest)
            closest = link, settings[1].value = column->name;
    }
    return ask_about(inspection, name, EW_SUSPECTS_LEAK,
                     ew_format(host,
                               "'%s' often equals the time '%s', as a second time from the same "
                               "follow-up would. Was it known before the treatment?",
                               name, rows->sheet->rows->schema->outcome_column),
                     "it was",
                     (ew_interpretation){"it came later", EW_COUNT(settings), settings, NULL});
}

static ew_status find_twins(const ew_host *host, const ew_inspection *inspection) {
    sample rows;
    EW_TRY(draw_stretches(host, inspection->sheet, &rows));
    double *values = EW_NEW(host, double, 2 * rows.count);
    FOR_COLUMNS (column, inspection->sheet) {
        if (!values || !is_unvouched(column) || column->kind == EW_VALUES_LABELS)
            continue;
        read_column(&rows, column, values);
        if (is_twin_time(&rows, values, values + rows.count))
            EW_TRY(check_twin(host, inspection, &rows, column->name, values, values + rows.count));
    }
    return values ? EW_OK : EW_FAILED;
}

/* A date alone would count every row's time from 1970. */
static ew_status check_start(const ew_host *host, const ew_inspection *inspection) {
    FOR_COLUMNS (column, inspection->sheet)
        if (column->uses & EW_USE_OUTCOME && column->kind == EW_VALUES_DATES &&
            !inspection->option(inspection, "start"))
            return EW_REFUSE(host,
                             "the time '%s' is a date; name as `start` the column with the date on "
                             "which follow-up began",
                             column->name);
    return EW_OK;
}

ew_status check_event(const ew_host *host, const ew_inspection *inspection, const char *name) {
    EW_TRY(check_start(host, inspection));
    EW_TRY(find_twins(host, inspection));
    const char *texts[2] = {NULL}, *stated = inspection->option(inspection, "event_value");
    FOR_COLUMNS (column, inspection->sheet)
        if (strcasecmp(column->name, name) == 0)
            EW_TRY(find_values(host, inspection->sheet, column, texts));
    if (!texts[0] || !texts[1])
        return EW_OK;
    if (!stated && !is_plain(name, texts))
        return check_coding(host, inspection, name, texts);
    return check_aim(host, inspection, name, stated ? stated : texts[1]);
}
