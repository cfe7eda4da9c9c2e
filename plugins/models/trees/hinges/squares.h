/* Least squares on a changing list of columns. It keeps the inverse of their products, which tells
 * what adding, exchanging or dropping a column would leave without fitting again. */
#ifndef HINGES_SQUARES_H
#define HINGES_SQUARES_H

#include <elsewise/sdk/memory.h>

#define RIDGE 1e-3

/* The slot after the last column holds the one on trial. */
typedef struct {
    int64_t rows, count, capacity;
    float *columns;   /* capacity x rows */
    float *residuals; /* they start as the outcomes */
    double squares;   /* of the residuals, with the ridge's penalty */
    double *coefficients, *inverse;

    /* The column on trial: its regression on the others, and what that leaves of it. */
    double *slopes, own_square, length, with_residuals;
    float *scratch;
} least_squares;

ew_status squares_new(const ew_host *host, int64_t rows, int64_t capacity, least_squares *fit);
void squares_release(const ew_host *host, const least_squares *fit);

static inline float *column_at(const least_squares *fit, int64_t slot) {
    return fit->columns + slot * fit->rows;
}

/* After filling its slot. */
void put_on_trial(least_squares *fit);

/* The sum of squares with the column on trial, and without that in `dropped`, which may be -1. It
 * is infinite if the rest hold all of the column but rounding. */
double squares_with_trial(const least_squares *fit, int64_t dropped);
double squares_without(const least_squares *fit, int64_t dropped);

void keep_trial(least_squares *fit);

void drop_last(least_squares *fit);
void swap_columns(least_squares *fit, int64_t a, int64_t b);

#endif
