#include "scan.h"

#include <string.h>

enum { FEWEST_ROWS = 8 }; /* on each side of a knot */

/* Sums over rows of the parent's square times 1, x and x squared, and of its product with the
 * residual times 1 and x. */
typedef struct {
    float rows, square, square_x, square_xx, product, product_x;
} sums;

void term_values(const column_table *data, const term *own, double *values) {
    memcpy(values, data->roots, data->count * sizeof *values);
    for (const factor *part = own->factors; part < own->factors + own->count; part++) {
        const float *x = data->columns + part->column * data->count;
        const factor copy = *part;
        for (int64_t i = 0; i < data->count; i++)
            values[i] *= factor_value(copy.kind, copy.knot, x[i]);
    }
}

ew_status support_new(const ew_host *host, int64_t rows, support *made) {
    *made = (support){0, EW_NEW(host, int32_t, rows), EW_NEW(host, float, rows),
                      EW_NEW(host, float, rows)};
    return made->rows && made->squares && made->products ? EW_OK : EW_FAILED;
}

void find_support(const double *parent, const double *residuals, int64_t rows, support *found) {
    int64_t count = 0;
    for (int64_t i = 0; i < rows; i++) {
        found->rows[count] = (int32_t)i;
        found->squares[count] = (float)(parent[i] * parent[i]);
        found->products[count] = (float)(parent[i] * residuals[i]);
        count += parent[i] != 0;
    }
    found->count = count;
}

static void add(sums *to, sums more) {
    to->rows += more.rows;
    to->square += more.square;
    to->square_x += more.square_x;
    to->square_xx += more.square_xx;
    to->product += more.product;
    to->product_x += more.product_x;
}

/* `fit` and `length` are a candidate's products with the residual and itself, once it is made
 * orthogonal to the parent. A length lost in the rounding of `whole` counts as none. */
static void consider(proposal *best, factor tried, double fit, double length, double whole) {
    if (length > 1e-4 * whole && fit * fit > best->gain * length)
        *best = (proposal){tried, fit * fit / length};
}

void scan_column(const column_table *data, const support *parent, int32_t column,
                 proposal best[PROPOSAL_COUNT]) {
    const int32_t cuts = data->cuts->counts[column];
    const uint8_t *bins = ew_bins_column(data->bins, column);
    const float *values = data->columns + column * data->count;
    sums histogram[EW_MAX_CUTS + 1], all = {0}, above = {0};
    memset(histogram, 0, (cuts + 1) * sizeof *histogram);
    memset(best, 0, PROPOSAL_COUNT * sizeof *best);
    for (int64_t k = 0; k < parent->count; k++) {
        const float x = values[parent->rows[k]];
        const float square = parent->squares[k], product = parent->products[k];
        add(&histogram[bins[parent->rows[k]]],
            (sums){1, square, square * x, square * x * x, product, product * x});
    }
    for (int32_t bin = 0; bin <= cuts; bin++)
        add(&all, histogram[bin]);
    if (all.rows < 2 * FEWEST_ROWS || !(all.square > 0))
        return;

    const double inverse = 1.0 / all.square, centre = all.square_x * inverse;
    const double line_fit = all.product_x - centre * all.product;
    const double line_length = all.square_xx - centre * all.square_x;
    const int curved = cuts > 1 && line_length > 1e-4 * all.square_xx;
    const double line_inverse = curved ? 1 / line_length : 0;
    if (curved)
        consider(&best[BEST_LINE], (factor){column, LINE, 0}, line_fit, line_length, 0);
    for (int32_t cut = cuts - 1; cut >= 0; cut--) {
        add(&above, histogram[cut + 1]);
        if (histogram[cut + 1].rows == 0 || above.rows < FEWEST_ROWS ||
            all.rows - above.rows < FEWEST_ROWS)
            continue;
        const float knot = data->cuts->points[column * data->cuts->limit + cut];
        const double share = above.square * inverse;
        consider(&best[BEST_STEP], (factor){column, STEP_UP, knot},
                 above.product - share * all.product, above.square * (1 - share), above.square);

        /* A hinge is judged beside the line too, since the two make its mirror image. */
        const double with_one = above.square_x - (double)knot * above.square;
        const double with_x = above.square_xx - (double)knot * above.square_x;
        const double with_line = with_x - centre * with_one, whole = with_x - knot * with_one;
        if (curved)
            consider(&best[BEST_HINGE], (factor){column, HINGE_UP, knot},
                     above.product_x - knot * above.product - with_one * inverse * all.product -
                         with_line * line_inverse * line_fit,
                     whole - with_one * with_one * inverse - with_line * with_line * line_inverse,
                     above.square_xx);
    }
}
