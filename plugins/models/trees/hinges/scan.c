#include "scan.h"

#include <elsewise/sdk/dense.h>
#include <string.h>

/* Sums over rows of the parent's square times 1, x and x squared, and of its product with the
 * residual times 1 and x. */
typedef struct {
    float product, square, rows, square_xx, product_x, square_x;
} sums;

/* The kind is a constant once this is inlined. */
static inline __attribute__((always_inline)) void
multiply_by(const int32_t kind, float knot, const float *x, int64_t count, float *restrict values) {
    for (; count > 0; count -= EW_ROW_GROUP, x += EW_ROW_GROUP, values += EW_ROW_GROUP)
        for (int i = 0; i < EW_ROW_GROUP; i++)
            values[i] *= factor_value(kind, knot, x[i]);
}

EW_VECTORISED static void multiply(factor part, const float *x, int64_t count,
                                   float *restrict values) {
#pragma GCC unroll 5
    for (int32_t kind = 0; kind < KIND_COUNT; kind++)
        if (part.kind == kind)
            multiply_by(kind, part.knot, x, count, values);
}

void multiply_by_term(const column_table *data, const term *own, float *values) {
    for (const factor *part = own->factors; part < own->factors + own->count; part++)
        multiply(*part, data->columns + part->column * data->count, data->count, values);
}

void term_values(const column_table *data, const term *own, float *values) {
    memcpy(values, data->roots, data->count * sizeof *values);
    multiply_by_term(data, own, values);
}

ew_status support_new(const ew_host *host, int64_t rows, support *made) {
    *made =
        (support){{.rows = EW_NEW(host, int32_t, rows)}, .values = EW_NEW(host, ew_moments, rows)};
    made->set.values = made->values;
    return made->set.rows && made->values ? EW_OK : EW_FAILED;
}

void find_support(const float *parent, const float *residuals, int64_t rows, support *found) {
    int32_t *kept = found->set.rows;
    for (int32_t i = 0; i < rows; i++) {
        *kept = i;
        kept += parent[i] != 0;
    }
    found->set.count = kept - found->set.rows;
    ew_moments total = {0}, *values = found->values;
    for (const int32_t *row = found->set.rows; row < kept; row++) {
        const float own = parent[*row];
        total += values[*row] = (ew_moments){own * residuals[*row], own * own, 1};
    }
    found->total = total;
}

static void add(sums *to, sums more) {
    to->product += more.product;
    to->square += more.square;
    to->rows += more.rows;
    to->square_xx += more.square_xx;
    to->product_x += more.product_x;
    to->square_x += more.square_x;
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
    for (const int32_t *row = parent->set.rows, *end = row + parent->set.count; row < end; row++) {
        const float x = values[*row];
        const float product = parent->values[*row][EW_GRADIENT];
        const float square = parent->values[*row][EW_CURVATURE];
        add(&histogram[bins[*row]],
            (sums){product, square, 1, square * x * x, product * x, square * x});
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
