#include "design.h"

#include <elsewise/sdk/regression.h>

enum { MOST_TERMS = 60, ROWS_A_TERM = 10, MOST_LEVELS = 12 };

/* For the leading column, the last to be added, and one term more. */
enum { SPARE_TERMS = MOST_TERMS + MOST_LEVELS + 1 };

double sum_of_products(const double *a, const double *b, int64_t count) {
    double sum = 0;
    for (int64_t i = 0; i < count; i++)
        sum += a[i] * b[i];
    return sum;
}

static double *next_term(const design *made) {
    return made->cells + made->width * made->count;
}

/* Scales the next term, with 0 for a missing value, and keeps it if it varies. */
static void keep_term(design *made) {
    double *term = next_term(made), known = 0, mean = 0, squares = 0;
    for (int64_t i = 0; i < made->count; i++)
        if (!isnan(term[i])) {
            const double step = term[i] - mean;
            mean += step / ++known;
            squares += step * (term[i] - mean);
        }
    for (int64_t i = 0; i < made->count; i++)
        term[i] = isnan(term[i]) ? 0 : (term[i] - mean) / sqrt(squares / known);
    made->width += squares > 0 && isfinite(squares);
}

static void add_levels(const ew_sheet_column *column, const double *values, int64_t most,
                       design *made) {
    for (int64_t level = 0; level < column->level_count - 1 && column->level_count <= most;
         level++) {
        for (int64_t i = 0; i < made->count; i++)
            next_term(made)[i] = values[i] == (double)level;
        keep_term(made);
    }
}

static void add_column(const sample *rows, const ew_sheet_column *column, bool is_leading,
                       double *values, design *made) {
    const bool is_labels = column->kind == EW_VALUES_LABELS;
    const double *scaled = next_term(made);
    read_column(rows, column, values);
    if (is_labels) {
        add_levels(column, values, is_leading ? MOST_TERMS : MOST_LEVELS, made);
    } else {
        memcpy(next_term(made), values, made->count * sizeof *values);
        keep_term(made);
    }
    if (is_leading && is_labels)
        return;
    for (int64_t i = 0; i < made->count; i++)
        next_term(made)[i] = is_leading ? fmin(scaled[i] * scaled[i], 9) : isnan(values[i]) != 0;
    keep_term(made);
}

ew_status design_of(const ew_host *host, const sample *rows, const ew_sheet_column *leading,
                    design *made) {
    const int64_t most = (int64_t)fmin(MOST_TERMS, (double)rows->count / ROWS_A_TERM);
    *made = (design){rows->count,
                     .cells = EW_NEW(host, double, (most + SPARE_TERMS + 1) * rows->count)};
    if (!made->cells)
        return EW_FAILED;
    double *values = made->cells + (most + SPARE_TERMS) * rows->count;
    if (leading)
        add_column(rows, leading, true, values, made);
    made->leading = made->width;
    FOR_COLUMNS (column, rows->sheet)
        if (is_covariate(column) && column != leading && made->width - made->leading < most)
            add_column(rows, column, false, values, made);
    return EW_OK;
}

typedef struct {
    const design *terms;
    int64_t first;
    const bool *chosen;
    const double *target;
} problem;

static double fill_row(void *context, int64_t row, double *values, double *target) {
    const problem *asked = context;
    const design *terms = asked->terms;
    values[0] = 1;
    for (int64_t k = asked->first; k < terms->width; k++)
        values[1 + k - asked->first] = terms->cells[k * terms->count + row];
    *target = asked->target[row];
    return !asked->chosen || asked->chosen[row];
}

ew_status residuals_of(const ew_host *host, const design *terms, int64_t first, const bool *chosen,
                       const double *target, double *residuals) {
    enum { ROOM = 1 + MOST_TERMS + SPARE_TERMS };
    const int64_t width = 1 + terms->width - first;
    double penalties[ROOM], values[ROOM];
    for (int64_t k = 0; k < width; k++)
        penalties[k] = k ? 0.1 : 1e-9;
    problem asked = {terms, first, chosen, target};
    ew_regression fitted;
    EW_TRY(ew_regression_fit(
        host, &(ew_regression_problem){terms->count, width, 0, penalties, fill_row, &asked},
        &fitted));
    for (int64_t i = 0; i < terms->count; i++) {
        const double weight = fill_row(&asked, i, values, &residuals[i]);
        residuals[i] =
            weight * (residuals[i] - sum_of_products(values, fitted.coefficients, width));
    }
    host->release(host, fitted.factor);
    return EW_OK;
}
