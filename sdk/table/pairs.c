/* An outcome that is a change, a gain or a total is given away by two columns together, though
 * neither does so alone. */
#include "basics/text.h"
#include "table/screen.h"

enum { FEWEST_ROWS = 20, SAMPLE_ROWS = 500, MOST_COLUMNS = 500 };

static const double bar = 0.9999; /* of the outcome's variance, which leaves room for rounding */

static double dot(const double *a, const double *b, int64_t count) {
    double sum = 0;
    for (int64_t i = 0; i < count; i++)
        sum += a[i] * b[i];
    return sum;
}

/* To a mean of 0 and a length of 1, so that dot products are correlations. */
static void normalise(double *values, int64_t count) {
    double mean = 0;
    for (int64_t i = 0; i < count; i++)
        mean += values[i] / count;
    for (int64_t i = 0; i < count; i++)
        values[i] -= mean;
    const double length = sqrt(dot(values, values, count));
    for (int64_t i = 0; i < count; i++)
        values[i] = length > 0 ? values[i] / length : 0;
}

static int64_t sample_rows(const ew_study *study, int64_t *rows) {
    const int64_t step = (study->usable_count + SAMPLE_ROWS - 1) / SAMPLE_ROWS;
    int64_t count = 0;
    for (int64_t i = 0, usable = 0; i < study->table->row_count; i++)
        if (study->usable[i] && usable++ % step == 0)
            rows[count++] = i;
    return count;
}

/* Of "after - before", the one that raises the outcome is to blame. */
static ew_status blame(const ew_host *host, const ew_covariate *partner, double coefficient,
                       ew_flaw *flaw) {
    if (coefficient <= 0 || flaw->reason)
        return EW_OK;
    flaw->reason = ew_format(host, "gives away the outcome, together with '%s'",
                             ew_excerpt_of(partner->column->name).text);
    return flaw->reason ? EW_OK : EW_FAILED;
}

ew_status ew_screen_pairs(const ew_host *host, const ew_study *study,
                          const ew_covariate *covariates, int64_t count, ew_flaw *flaws) {
    int64_t rows[SAMPLE_ROWS], columns[MOST_COLUMNS], width = 0;
    const int64_t height = sample_rows(study, rows);
    if (height < FEWEST_ROWS || study->schema->outcome_kind != EW_OUTCOME_CONTINUOUS)
        return EW_OK;
    for (int64_t k = 0; k < count && width < MOST_COLUMNS; k++)
        if (covariates[k].content == EW_NUMBERS && !flaws[k].reason)
            columns[width++] = k;
    double outcome[SAMPLE_ROWS], with_outcome[MOST_COLUMNS];
    double *values = EW_NEW(host, double, (width * height));
    if (!values)
        return EW_FAILED;
    for (int64_t i = 0; i < height; i++)
        outcome[i] = study->outcomes[rows[i]];
    normalise(outcome, height);

    for (int64_t a = 0; a < width; a++) {
        const ew_covariate *first = &covariates[columns[a]];
        double *own = values + a * height;
        for (int64_t i = 0; i < height; i++) {
            const double number = ew_cell_number(first->column, rows[i]);
            own[i] = isfinite(number) ? number : first->profile.mean;
        }
        normalise(own, height);
        with_outcome[a] = dot(own, outcome, height);
        for (int64_t b = 0; b < a; b++) {
            const double between = dot(own, values + b * height, height);
            const double spread = 1 - between * between;
            const double slope_a = with_outcome[a] - between * with_outcome[b];
            const double slope_b = with_outcome[b] - between * with_outcome[a];
            if (spread > 1e-9 &&
                slope_a * with_outcome[a] + slope_b * with_outcome[b] > bar * spread) {
                EW_TRY(blame(host, &covariates[columns[b]], slope_a, &flaws[columns[a]]));
                EW_TRY(blame(host, first, slope_b, &flaws[columns[b]]));
            }
        }
    }
    host->release(host, values);
    return EW_OK;
}
