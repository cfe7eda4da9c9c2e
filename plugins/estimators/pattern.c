/* A score test: each term times the surprise has the mean 0 under a model of the right form. The
 * statistic is the squared length of a column of ones, projected on those products. It takes its
 * variance from the rows, so that long tails raise no alarm. */
#include "pattern.h"

#include <cblas.h>
#include <math.h>

/* The powers of the forecast, and of the number of flags, in each term. */
static const int powers[][2] = {{1, 0}, {2, 0}, {3, 0}, {4, 0}, {0, 1}, {0, 2}, {0, 3}, {1, 1}};

/* A column with less than this share of its length left repeats the earlier ones. */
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

/* Makes the column after the first `rank` orthonormal to them, or gives 0. */
static int extend_basis(double *basis, int64_t rank, int count) {
    double *column = basis + rank * count;
    const double length = cblas_dnrm2(count, column, 1);
    for (const double *earlier = basis; earlier < column; earlier += count)
        cblas_daxpy(count, -cblas_ddot(count, earlier, 1, column, 1), earlier, 1, column, 1);
    const double left = cblas_dnrm2(count, column, 1);
    if (!(left > least_new_part * length))
        return 0;
    cblas_dscal(count, 1 / left, column, 1);
    return 1;
}

/* Wilson and Hilferty's normal form of a chi-square. */
static double as_normal(double chi_square, double degrees) {
    const double variance = 2 / (9 * degrees);
    return (cbrt(chi_square / degrees) - 1 + variance) / sqrt(variance);
}

ew_status find_pattern(const ew_host *host, const forecast_error *errors, int64_t count, int spread,
                       double *evidence) {
    double *forecasts = EW_NEW(host, double, (4 + 2 * EW_COUNT(powers)) * count);
    if (!forecasts)
        return EW_FAILED;
    double *sizes = forecasts + count, *moments = sizes + count, *basis = moments + 2 * count;
    for (int64_t i = 0; i < count; i++) {
        forecasts[i] = errors[i].forecast;
        sizes[i] = errors[i].flags_set;
        moments[i] = errors[i].surprise;
        moments[count + i] = spread ? errors[i].surprise * errors[i].surprise : 0;
    }
    for (double *column = forecasts; column < basis; column += count)
        standardise(column, (int)count);

    double chi_square = 0;
    int64_t rank = 0;
    for (const double *moment = moments; moment < basis; moment += count)
        for (int64_t term = 0; term < EW_COUNT(powers); term++) {
            double *column = basis + rank * count, along = 0;
            for (int64_t i = 0; i < count; i++)
                column[i] = pow(forecasts[i], powers[term][0]) * pow(sizes[i], powers[term][1]);
            standardise(column, (int)count);
            for (int64_t i = 0; i < count; i++)
                column[i] *= moment[i];
            if (!extend_basis(basis, rank, (int)count))
                continue;
            for (int64_t i = 0; i < count; i++)
                along += column[i];
            chi_square += along * along;
            rank++;
        }
    *evidence = rank > 0 ? as_normal(chi_square, (double)rank) : 0;
    host->release(host, forecasts);
    return EW_OK;
}
