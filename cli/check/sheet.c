#include "cli/check/sheet.h"

#include "base/digest.h"
#include "base/scope.h"

#include <elsewise/sdk/random.h>
#include <elsewise/sdk/rows.h>
#include <math.h>

enum { TINY_SHEET_ROWS = 4, FAMILY_SIZE = 3 };
enum { TREATMENT, OUTCOME, ID, SCORE, AGE, LEAK, WEIGHT, DATE, REGION, FAMILY, COLUMN_COUNT };

static const ew_sheet_column headings[COLUMN_COUNT] = {
    [TREATMENT] = {.name = "treatment", .uses = EW_USE_TREATMENT},
    [OUTCOME] = {.name = "outcome", .uses = EW_USE_OUTCOME},
    [ID] = {.name = "id", .uses = EW_USE_COVARIATE},
    [SCORE] = {.name = "score", .uses = EW_USE_COVARIATE},
    [AGE] = {.name = "age", .uses = EW_USE_COVARIATE},
    [LEAK] = {.name = "outcome_after", .uses = EW_USE_COVARIATE},
    [WEIGHT] = {.name = "sampling_weight", .uses = EW_USE_COVARIATE},
    [DATE] = {.name = "admitted", .kind = EW_VALUES_DATES, .uses = EW_USE_COVARIATE},
    [REGION] = {.name = "region", .kind = EW_VALUES_LABELS, .uses = EW_USE_COVARIATE},
    [FAMILY] = {.name = "family", .kind = EW_VALUES_LABELS, .uses = EW_USE_COVARIATE},
};

typedef struct {
    ew_sheet_column shown;
    const double *cells;
} filled_column;

static double number_at(const ew_sheet_column *column, int64_t row) {
    return ((const filled_column *)column)->cells[row];
}

static const char *text_at(const ew_sheet_column *column, int64_t row) {
    static const char *const regions[] = {"north", "south", "Unknown"};
    const double level = number_at(column, row);
    return column->name == headings[REGION].name && !isnan(level) ? regions[(int)level] : NULL;
}

static const char *place_of(const ew_host *host, const ew_sheet *sheet, int64_t row) {
    (void)sheet;
    return ew_format(host, "row %ld (line %ld)", (long)row + 1, (long)row + 2);
}

static double cell_of(const ew_rows *rows, int column, int64_t row, ew_random *random) {
    const double chance = ew_random_uniform(random), place = (double)row;
    const double cells[COLUMN_COUNT] = {
        [TREATMENT] = rows->treatments[row * ew_treatment_width(rows->schema)],
        [OUTCOME] = rows->outcomes[row],
        [ID] = place + 1,
        [SCORE] = row % 7 == 2 ? NAN : rows->outcomes[row] + 4 * chance,
        [AGE] = row % 12 == 1 ? 999 : floor(20 + 50 * chance),
        [LEAK] = 2 * rows->outcomes[row] + 1,
        [WEIGHT] = exp(2 * chance),
        [DATE] = 18000 + 900 * chance,
        [REGION] = floor(3 * chance),
        [FAMILY] = floor(place / FAMILY_SIZE)};
    return cells[column];
}

/* Among constant columns, one is empty. */
static const ew_sheet_column *column_new(const ew_host *host, const ew_rows *rows, int which,
                                         sample_quirk quirk) {
    filled_column *column = NEW(host, filled_column, 1);
    double *cells = NEW(host, double, rows->count);
    *column = (filled_column){headings[which], cells};
    column->shown.size = sizeof column->shown;
    column->shown.number = number_at;
    column->shown.text = text_at;
    ew_random random = ew_random_from(which);
    for (int64_t i = 0; i < rows->count; i++) {
        cells[i] = cell_of(rows, which, i, &random);
        if (quirk == CONSTANT_COLUMNS && which > OUTCOME)
            cells[i] = which == SCORE ? NAN : 0;
        if (column->shown.kind == EW_VALUES_LABELS && cells[i] >= (double)column->shown.level_count)
            column->shown.level_count = (int64_t)cells[i] + 1;
    }
    return &column->shown;
}

const ew_sheet *sheet_new(const ew_host *host, const sample *data) {
    ew_schema *schema = scope_copy(host, data->all.schema, sizeof *schema);
    ew_rows *rows = scope_copy(host, &data->all, sizeof *rows);
    schema->feature_count = 0;
    rows->schema = schema;
    rows->covariates = NULL;
    rows->count = data->quirk == TINY_SHEET ? TINY_SHEET_ROWS : rows->count;
    const int count = data->quirk == NO_FEATURES ? OUTCOME + 1 : COLUMN_COUNT;
    const ew_sheet_column **columns = NEW(host, const ew_sheet_column *, count);
    for (int j = 0; j < count; j++)
        columns[j] = column_new(host, rows, j, data->quirk);
    const ew_sheet sheet = {sizeof sheet,          .allows_guesses = 1, .rows = rows,
                            .column_count = count, .columns = columns,  .place = place_of};
    return scope_copy(host, &sheet, sizeof sheet);
}

uint64_t sheet_digest(const ew_sheet *sheet) {
    uint64_t digest = rows_digest(0, sheet->rows);
    for (int64_t j = 0; j < sheet->column_count; j++)
        digest = digest_bytes(digest, sheet->columns[j], sizeof(ew_sheet_column));
    return digest;
}
