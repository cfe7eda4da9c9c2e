/* A check to copy. A team marks what it measures after the treatment by the end of a column's name,
 * and this asks about each such column that is still a covariate.
 *
 * pipeline.yaml says how to build and run it. */
#include <elsewise/check.h>
#include <elsewise/sdk/memory.h>
#include <string.h>

typedef struct {
    const char *suffix;
} settings;

static const ew_option options[] = {
    {"suffix", EW_TEXT(settings, suffix), .fallback = "_after",
     .help = "How the names of columns that were measured later end"},
};

static int ends_with(const char *name, const char *suffix) {
    const size_t length = strlen(name), tail = strlen(suffix);
    return length >= tail && strcmp(name + length - tail, suffix) == 0;
}

static ew_status ask_about(const ew_host *host, const ew_inspection *inspection, const char *name) {
    const ew_suspicion suspicion = {
        .size = sizeof suspicion,
        .traits = EW_SUSPECTS_LEAK,
        .column = name,
        .question = ew_format(host, "'%s' is named as a later measurement. Is it one?", name),
        .as_given = {"it came before", EW_SETTINGS({"confirmed", name, NULL})},
        .otherwise = {"it came after", EW_SETTINGS({"exclude", name, NULL})},
    };
    return suspicion.question ? inspection->ask(inspection, &suspicion) : EW_FAILED;
}

/* Either setting must end the question: `exclude` leaves no covariate, and `confirmed` marks it. */
static ew_status inspect(const ew_host *host, const void *given, const ew_inspection *inspection) {
    const settings *chosen = given;
    const ew_sheet *sheet = inspection->sheet;
    for (int64_t j = 0; j < sheet->column_count; j++) {
        const ew_sheet_column *column = sheet->columns[j];
        const int is_settled = (column->uses & (EW_USE_LISTED | EW_USE_CONFIRMED)) != 0;
        if (column->uses & EW_USE_COVARIATE && !is_settled &&
            ends_with(column->name, chosen->suffix))
            EW_TRY(ask_about(host, inspection, column->name));
    }
    return EW_OK;
}

static const ew_check vtable = {.size = sizeof vtable, .inspect = inspect};

EW_PLUGIN(.kind = EW_KIND_CHECK, .name = "late_names",
          .summary = "Asks about covariates that are named as later measurements",
          .vtable = &vtable, EW_OPTIONS(settings, options))
