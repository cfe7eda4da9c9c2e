/* A Bayesian linear regression with noise of variance 1, whose columns come and go. The posterior's
 * covariance is kept, so what a column adds to the evidence needs no solve. Columns are held in
 * single precision, since reading them takes the time, and are summed in double. */
#ifndef SPLINES_REGRESSION_H
#define SPLINES_REGRESSION_H

#include "model.h"

#include <elsewise/host.h>
#include <elsewise/sdk/random.h>

enum { NO_COLUMN = -1 };

typedef struct {
    int64_t rows, width, capacity; /* `rows` is a multiple of ROW_GROUP */
    float *columns; /* rows x (capacity + 1), column-major; the one after the last is a candidate */
    row_span *spans; /* by column: it counts as 0 outside, whatever is stored there */
    float *response; /* rows */
    double *prior_precisions, *means;
    double *covariance; /* capacity x capacity */
    double *products, *projection, *scratch;
    double response_squares;
    int spoilt; /* by rounding in the updates: no candidate passes until the next solve */
} regression;

/* What a column would be, once it had joined. */
typedef struct {
    double prior_precision, precision, mean;
    double gain; /* in log evidence */
} candidate;

ew_status regression_new(const ew_host *host, int64_t rows, int64_t capacity, regression *made);
void regression_release(const ew_host *host, const regression *of);

static inline float *regression_column(const regression *of, int64_t column) {
    return next_cache_line(of->columns) + column * of->rows;
}

/* Fills `rows` sums of the columns, each times its coefficient. */
void regression_combine(const regression *of, const double *coefficients, double *sums);

/* The posterior afresh, from the columns, the response and the prior precisions. */
ew_status regression_solve(const ew_host *host, regression *of);

/* Fills `width` coefficients with a draw from the posterior. */
ew_status regression_draw(const ew_host *host, regression *of, ew_random *random,
                          double *coefficients);

/* The log evidence that would be lost without a column. */
double regression_worth(const regression *of, int64_t column);

/* Judges the column after the last, in place of `replaced` or, with NO_COLUMN, as one more. */
candidate regression_judge(regression *of, double prior_precision, int64_t replaced);

/* Takes the candidate that was judged last. */
void regression_accept(regression *of, candidate judged, int64_t replaced);

/* The last column takes its place. */
void regression_remove(regression *of, int64_t column);

#endif
