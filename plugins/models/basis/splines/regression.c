#include "regression.h"

#include <cblas.h>
#include <elsewise/sdk/dense.h>
#include <lapacke.h>
#include <math.h>
#include <string.h>

/* Columns overlap, so without noise only this share of a column's squares outweighs rounding. */
static const double jitter = 1e-8;

/* Single precision will do for a column that is at least this far from being a sum of the others,
 * as a share of its squares, unless the noise is faint beside such an error in the response. */
static const double least_novelty = 3e-4, rough_error = 3e-6;

ew_status regression_new(const ew_host *host, int64_t rows, int64_t capacity, regression *made) {
    *made = (regression){.rows = rows, .capacity = capacity};
    made->columns = EW_NEW(host, float, (capacity + 2) * rows + LINE_FLOATS);
    made->prior_precisions =
        made->columns ? EW_NEW(host, double, (2 * capacity + 5) * capacity + 2) : NULL;
    made->spans = made->prior_precisions ? EW_NEW(host, row_span, capacity + 2) : NULL;
    if (!made->spans)
        return EW_FAILED;
    made->response = regression_column(made, capacity + 1);
    made->spans[capacity + 1].end = rows;
    made->means = made->prior_precisions + capacity;
    made->projection = made->means + capacity;
    made->products = made->projection + capacity;
    made->covariance = made->products + 2 * capacity + 2;
    made->scratch = made->covariance + capacity * capacity;
    return EW_OK;
}

void regression_release(const ew_host *host, const regression *of) {
    host->release(host, of->columns);
    host->release(host, of->prior_precisions);
    host->release(host, of->spans);
}

static double *covariance_at(const regression *of, int64_t i, int64_t j) {
    return of->covariance + j * of->capacity + i;
}

enum { LANES = 16, CHUNK = 2048 };

__attribute__((always_inline)) static inline double dot(const double *wide, const float *narrow,
                                                        int64_t count) {
    double a[LANES] = {0}, b[LANES] = {0}, halves[LANES / 2];
    for (const double *end = wide + count; wide < end; wide += 2L * LANES, narrow += 2L * LANES) {
        for (int i = 0; i < LANES; i++)
            a[i] += wide[i] * narrow[i]; // NOLINT(clang-analyzer-core.*): spans are whole groups
        for (int i = 0; i < LANES; i++)
            b[i] += wide[LANES + i] * narrow[LANES + i];
    }
    for (int i = 0; i < LANES / 2; i++)
        halves[i] = (a[i] + b[i]) + (a[LANES / 2 + i] + b[LANES / 2 + i]);
    return ((halves[0] + halves[4]) + (halves[2] + halves[6])) +
           ((halves[1] + halves[5]) + (halves[3] + halves[7]));
}

__attribute__((always_inline)) static inline double rough_dot(const float *left, const float *right,
                                                              int64_t count) {
    float a[LANES] = {0}, b[LANES] = {0}, c[LANES] = {0}, d[LANES] = {0}, halves[LANES / 2];
    for (const float *end = left + count; left < end; left += ROW_GROUP, right += ROW_GROUP) {
        for (int i = 0; i < LANES; i++)
            a[i] += left[i] * right[i];
        for (int i = 0; i < LANES; i++)
            b[i] += left[LANES + i] * right[LANES + i];
        for (int i = 0; i < LANES; i++)
            c[i] += left[2 * LANES + i] * right[2 * LANES + i];
        for (int i = 0; i < LANES; i++)
            d[i] += left[3 * LANES + i] * right[3 * LANES + i];
    }
    for (int i = 0; i < LANES; i++)
        a[i] = (a[i] + b[i]) + (c[i] + d[i]);
    for (int i = 0; i < LANES / 2; i++)
        halves[i] = a[i] + a[LANES / 2 + i];
    return ((halves[0] + halves[4]) + (halves[2] + halves[6])) +
           ((halves[1] + halves[5]) + (halves[3] + halves[7]));
}

typedef enum { EXACT, ROUGH } summing;

/* Fills a column's products with those before it, with itself, and then with the response. Rough
 * ones are summed in single precision, which takes half the time or less. */
EW_VECTORISED static void find_products(const regression *of, int64_t column, summing wanted,
                                        double *products) {
    const row_span whole = of->spans[column];
    const int rough = wanted == ROUGH;
    const int64_t chunk = rough ? 2L * CHUNK : CHUNK;
    _Alignas(64) double wide[CHUNK];
    memset(products, 0, (column + 2) * sizeof *products);
    for (int64_t start = whole.first; start < whole.end; start += chunk) {
        const int64_t stop = whole.end < start + chunk ? whole.end : start + chunk;
        const float *own = regression_column(of, column) + start;
        for (int64_t first = 0; !rough && first < stop - start; first += ROW_GROUP)
            for (int i = 0; i < ROW_GROUP; i++)
                wide[first + i] = own[first + i];
        for (int64_t i = 0; i < column + 2; i++) {
            const int64_t other = i <= column ? i : of->capacity + 1;
            const row_span span = of->spans[other];
            const int64_t first = span.first > start ? span.first : start,
                          end = span.end < stop ? span.end : stop;
            const float *theirs = regression_column(of, other) + first;
            if (first < end)
                products[i] += rough ? rough_dot(own + first - start, theirs, end - first)
                                     : dot(wide + first - start, theirs, end - first);
        }
    }
}

static void copy_column(const regression *of, int64_t from, int64_t to) {
    const row_span span = of->spans[to] = of->spans[from];
    memcpy(regression_column(of, to) + span.first, regression_column(of, from) + span.first,
           (span.end - span.first) * sizeof(float));
}

EW_VECTORISED static void add_column(const float *restrict column, row_span span,
                                     double coefficient, double *restrict sums) {
    for (int64_t first = span.first; first < span.end; first += ROW_GROUP)
        for (int i = 0; i < ROW_GROUP; i++)
            sums[first + i] += coefficient * column[first + i];
}

void regression_combine(const regression *of, const double *coefficients, double *sums) {
    memset(sums, 0, of->rows * sizeof *sums);
    for (int64_t i = 0; i < of->width; i++)
        add_column(regression_column(of, i), of->spans[i], coefficients[i], sums);
}

ew_status regression_solve(const ew_host *host, regression *of) {
    const int64_t width = of->width;
    of->spoilt = 0;
    of->response_squares = cblas_dsdot(of->rows, of->response, 1, of->response, 1);
    for (int64_t i = 0; i < width; i++) {
        find_products(of, i, EXACT, of->products);
        cblas_dcopy(i + 1, of->products, 1, of->scratch + i, of->capacity);
        of->means[i] = of->products[i + 1];
        double *diagonal = of->scratch + i * (of->capacity + 1);
        *diagonal += of->prior_precisions[i] += jitter * *diagonal;
    }
    if (LAPACKE_dposv_work(LAPACK_COL_MAJOR, 'L', width, 1, of->scratch, of->capacity, of->means,
                           width))
        return EW_FAIL(host, "the posterior precision of splines is not positive definite");
    memcpy(of->covariance, of->scratch, width * of->capacity * sizeof(double));
    LAPACKE_dpotri_work(LAPACK_COL_MAJOR, 'L', width, of->covariance, of->capacity);
    for (int64_t j = 0; j < width; j++)
        for (int64_t i = 0; i < j; i++)
            *covariance_at(of, i, j) = *covariance_at(of, j, i);
    return EW_OK;
}

ew_status regression_draw(const ew_host *host, regression *of, ew_random *random,
                          double *coefficients) {
    memcpy(of->scratch, of->covariance, of->width * of->capacity * sizeof(double));
    of->spoilt |= !isfinite(cblas_dasum(of->width, of->means, 1)) ||
                  LAPACKE_dpotrf_work(LAPACK_COL_MAJOR, 'L', of->width, of->scratch, of->capacity);
    for (int64_t i = 0; i < of->width; i++)
        coefficients[i] = ew_random_normal(random);
    if (of->spoilt) {
        EW_TRY(regression_solve(host, of)); /* which leaves the precision's factor */
        cblas_dtrsv(CblasColMajor, CblasLower, CblasTrans, CblasNonUnit, of->width, of->scratch,
                    of->capacity, coefficients, 1);
    } else {
        cblas_dtrmv(CblasColMajor, CblasLower, CblasNoTrans, CblasNonUnit, of->width, of->scratch,
                    of->capacity, coefficients, 1);
    }
    cblas_daxpy(of->width, 1, of->means, 1, coefficients, 1);
    return EW_OK;
}

/* The Savage-Dickey ratio: the prior's density at zero over the posterior's. */
static double gain_of(double prior_precision, double precision, double mean) {
    return (mean * mean * precision + log(prior_precision / precision)) / 2;
}

double regression_worth(const regression *of, int64_t column) {
    return gain_of(of->prior_precisions[column], 1 / *covariance_at(of, column, column),
                   of->means[column]);
}

/* From the products. Gives no precision if rounding has spoilt them, or the covariance. */
static candidate judge(const regression *of, double prior_precision, int64_t replaced) {
    const int64_t width = of->width;
    cblas_dgemv(CblasColMajor, CblasNoTrans, width, width, 1, of->covariance, of->capacity,
                of->products, 1, 0, of->projection, 1);
    double pull = of->products[width + 1] - cblas_ddot(width, of->products, 1, of->means, 1);
    if (replaced != NO_COLUMN) {
        const double share = of->projection[replaced] / *covariance_at(of, replaced, replaced);
        cblas_daxpy(width, -share, covariance_at(of, 0, replaced), 1, of->projection, 1);
        pull += share * of->means[replaced];
    }
    const double unexplained =
        of->products[width] - cblas_ddot(width, of->products, 1, of->projection, 1);
    prior_precision += jitter * of->products[width];
    if (!(unexplained > -prior_precision / 10))
        return (candidate){.gain = -INFINITY};
    const double precision = prior_precision + fmax(unexplained, 0);
    return (candidate){prior_precision, precision, pull / precision,
                       gain_of(prior_precision, precision, pull / precision)};
}

candidate regression_judge(regression *of, double prior_precision, int64_t replaced) {
    if (of->spoilt)
        return (candidate){.gain = -INFINITY};
    find_products(of, of->width, ROUGH, of->products);
    candidate judged = judge(of, prior_precision, replaced);
    if (judged.precision > fmax(least_novelty, of->response_squares * rough_error * rough_error) *
                               of->products[of->width])
        return judged;
    find_products(of, of->width, EXACT, of->products);
    judged = judge(of, prior_precision, replaced);
    of->spoilt = judged.precision == 0;
    return judged;
}

/* Conditions the posterior on a coefficient being zero. */
static void silence(regression *of, int64_t column) {
    double *shared = of->products;
    memcpy(shared, covariance_at(of, 0, column), of->width * sizeof(double));
    cblas_daxpy(of->width, -of->means[column] / shared[column], shared, 1, of->means, 1);
    cblas_dger(CblasColMajor, of->width, of->width, -1 / shared[column], shared, 1, shared, 1,
               of->covariance, of->capacity);
}

void regression_accept(regression *of, candidate judged, int64_t replaced) {
    const int64_t place = replaced == NO_COLUMN ? of->width : replaced;
    if (replaced == NO_COLUMN) {
        of->width++;
    } else {
        silence(of, replaced);
        copy_column(of, of->width, place);
    }
    for (int64_t i = 0; i < of->width; i++)
        *covariance_at(of, i, place) = *covariance_at(of, place, i) = 0;
    of->means[place] = 0;
    of->projection[place] = -1;
    of->prior_precisions[place] = judged.prior_precision;
    cblas_daxpy(of->width, -judged.mean, of->projection, 1, of->means, 1);
    cblas_dger(CblasColMajor, of->width, of->width, 1 / judged.precision, of->projection, 1,
               of->projection, 1, of->covariance, of->capacity);
}

void regression_remove(regression *of, int64_t column) {
    silence(of, column);
    const int64_t last = --of->width;
    if (column == last)
        return;
    copy_column(of, last, column);
    of->means[column] = of->means[last];
    of->prior_precisions[column] = of->prior_precisions[last];
    cblas_dcopy(last + 1, covariance_at(of, 0, last), 1, covariance_at(of, 0, column), 1);
    cblas_dcopy(last, covariance_at(of, last, 0), of->capacity, covariance_at(of, column, 0),
                of->capacity);
}
