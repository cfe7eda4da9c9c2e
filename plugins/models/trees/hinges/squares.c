#include "squares.h"

#include <cblas.h>
#include <math.h>
#include <string.h>

/* Products are summed in float, so less than this share of a column's square is rounding. */
static const double ROUNDING = 1e-4;

ew_status squares_new(const ew_host *host, int64_t rows, int64_t capacity, least_squares *fit) {
    *fit = (least_squares){.rows = rows,
                           .capacity = capacity,
                           .columns = EW_NEW(host, float, (capacity + 1) * rows + capacity),
                           .inverse = EW_NEW(host, double, (capacity + 3) * capacity)};
    if (!fit->columns || !fit->inverse)
        return EW_FAILED;
    fit->residuals = column_at(fit, capacity);
    fit->scratch = fit->residuals + rows;
    fit->coefficients = fit->inverse + capacity * capacity;
    fit->slopes = fit->coefficients + capacity;
    return EW_OK;
}

void squares_release(const ew_host *host, const least_squares *fit) {
    host->release(host, fit->columns);
    host->release(host, fit->inverse);
}

static double *inverse_at(const least_squares *fit, int64_t a, int64_t b) {
    return fit->inverse + a * fit->capacity + b;
}

void put_on_trial(least_squares *fit) {
    const int rows = (int)fit->rows, count = (int)fit->count;
    const float *tried = column_at(fit, count);
    double *products = fit->slopes + fit->capacity;
    cblas_sgemv(CblasRowMajor, CblasNoTrans, count + 1, rows, 1, fit->columns, rows, tried, 1, 0,
                fit->scratch, 1);
    for (int k = 0; k <= count; k++)
        products[k] = fit->scratch[k];
    cblas_dgemv(CblasRowMajor, CblasNoTrans, count, count, 1, fit->inverse, (int)fit->capacity,
                products, 1, 0, fit->slopes, 1);
    const double left = products[count] - cblas_ddot(count, products, 1, fit->slopes, 1);
    fit->length = (left > 0 ? left : 0) + RIDGE;
    fit->with_residuals = cblas_sdot(rows, tried, 1, fit->residuals, 1);
    fit->own_square = products[count];
}

double squares_with_trial(const least_squares *fit, int64_t dropped) {
    double squares = fit->squares, length = fit->length, with_residuals = fit->with_residuals;
    if (dropped >= 0) {
        const double share = fit->slopes[dropped] / *inverse_at(fit, dropped, dropped);
        squares = squares_without(fit, dropped);
        length += share * fit->slopes[dropped];
        with_residuals += share * fit->coefficients[dropped];
    }
    return length - RIDGE > ROUNDING * fit->own_square
               ? squares - with_residuals * with_residuals / length
               : INFINITY;
}

double squares_without(const least_squares *fit, int64_t dropped) {
    const double lost = fit->coefficients[dropped];
    return fit->squares + lost * lost / *inverse_at(fit, dropped, dropped);
}

/* Adding a column and dropping one both move the fit along one vector, which is in `slopes`. */
static void move(least_squares *fit, double step, double spread) {
    const int rows = (int)fit->rows, count = (int)fit->count;
    for (int k = 0; k < count; k++) {
        fit->coefficients[k] += step * fit->slopes[k];
        fit->scratch[k] = (float)(step * fit->slopes[k]);
    }
    cblas_sgemv(CblasRowMajor, CblasTrans, count, rows, -1, fit->columns, rows, fit->scratch, 1, 1,
                fit->residuals, 1);
    cblas_dger(CblasRowMajor, count, count, spread, fit->slopes, 1, fit->slopes, 1, fit->inverse,
               (int)fit->capacity);
}

void keep_trial(least_squares *fit) {
    fit->squares -= fit->with_residuals * fit->with_residuals / fit->length;
    const int64_t slot = fit->count++;
    for (int64_t k = 0; k <= slot; k++)
        *inverse_at(fit, slot, k) = *inverse_at(fit, k, slot) = 0;
    fit->coefficients[slot] = 0;
    fit->slopes[slot] = -1;
    move(fit, -fit->with_residuals / fit->length, 1 / fit->length);
}

void drop_last(least_squares *fit) {
    const int64_t slot = fit->count - 1;
    fit->squares = squares_without(fit, slot);
    const double pivot = *inverse_at(fit, slot, slot);
    memcpy(fit->slopes, inverse_at(fit, slot, 0), fit->count * sizeof *fit->slopes);
    move(fit, -fit->coefficients[slot] / pivot, -1 / pivot);
    fit->count--;
}

void swap_columns(least_squares *fit, int64_t a, int64_t b) {
    const int count = (int)fit->count, stride = (int)fit->capacity;
    cblas_sswap((int)fit->rows, column_at(fit, a), 1, column_at(fit, b), 1);
    cblas_dswap(1, fit->coefficients + a, 1, fit->coefficients + b, 1);
    cblas_dswap(count, inverse_at(fit, a, 0), 1, inverse_at(fit, b, 0), 1);
    cblas_dswap(count, inverse_at(fit, 0, a), stride, inverse_at(fit, 0, b), stride);
}
