/* A score test: each term times the z-score has the mean 0 under a model of the right form. The
 * statistic is the squared length of a column of ones, projected on those products. It takes its
 * variance from the rows, so that long tails raise no alarm. */
#include "pattern.h"

#include <cblas.h>
#include <elsewise/sdk/regression.h>
#include <math.h>

/* The powers of the forecast, and of the number of flags, in each term. */
static const int powers[][2] = {{1, 0}, {2, 0}, {3, 0}, {4, 0}, {0, 1}, {0, 2}, {0, 3}, {1, 1}};
static const int64_t TERMS = EW_COUNT(powers);

/* A column with less than this share of its length left, once centred, does not vary. */
static const double least_new_part = 1e-6;

/* A column that does not vary becomes 0. */
static void standardise(double *values, int count) {
    const double length = cblas_dnrm2(count, values, 1);
    double mean = 0;
    for (int i = 0; i < count; i++)
        mean += values[i] / count;
    for (int i = 0; i < count; i++)
        values[i] -= mean;
    const double left = cblas_dnrm2(count, values, 1);
    cblas_dscal(count, left > least_new_part * length ? sqrt(count) / left : 0, values, 1);
}

typedef struct {
    int64_t count;
    const double *terms, *moments; /* each by column */
} products;

static double fill_row(void *context, int64_t row, double *design, double *target) {
    const products *of = context;
    for (int64_t k = 0; k < 2 * TERMS; k++)
        design[k] =
            of->terms[k % TERMS * of->count + row] * of->moments[k / TERMS * of->count + row];
    *target = 1;
    return 1;
}

/* Wilson and Hilferty's normal form of a chi-square. */
static double as_normal(double chi_square, double degrees) {
    const double variance = 2 / (9 * degrees);
    return (cbrt(chi_square / degrees) - 1 + variance) / sqrt(variance);
}

ew_status find_pattern(const ew_host *host, const forecast_error *errors, int64_t count, int spread,
                       double *evidence) {
    double *forecasts = EW_NEW(host, double, (4 + TERMS) * count);
    if (!forecasts)
        return EW_FAILED;
    double *sizes = forecasts + count, *moments = sizes + count, *terms = moments + 2 * count;
    for (int64_t i = 0; i < count; i++) {
        forecasts[i] = errors[i].forecast;
        sizes[i] = errors[i].flags_set;
        moments[i] = errors[i].z_score;
        moments[count + i] = spread ? errors[i].z_score * errors[i].z_score : 0;
    }
    for (double *column = forecasts; column < terms; column += count)
        standardise(column, (int)count);

    for (int64_t term = 0; term < TERMS; term++) {
        for (int64_t i = 0; i < count; i++)
            terms[term * count + i] =
                pow(forecasts[i], powers[term][0]) * pow(sizes[i], powers[term][1]);
        standardise(terms + term * count, (int)count);
    }
    const ew_regression_problem problem = {count, 2 * TERMS, .row = fill_row,
                                           &(products){count, terms, moments}};
    double squares;
    int64_t rank;
    EW_TRY(ew_least_squares(host, &problem, &squares, &rank));
    *evidence = rank > 0 ? as_normal(count - squares, (double)rank) : 0;
    host->release(host, forecasts);
    return EW_OK;
}
