/* Bayesian linear and logistic regression with a Gaussian prior. The logistic posterior is
 * Laplace's approximation. */
#ifndef ELSEWISE_SDK_REGRESSION_H
#define ELSEWISE_SDK_REGRESSION_H

#include <elsewise/archive.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Neither of these structs ever grows. */
typedef struct {
    int64_t count, width;
    int logistic;
    const double *penalties; /* each coefficient's prior precision, above 0 */

    /* Fills one row of the design, which comes zeroed, and its target. Gives the row's weight, as
     * a number of rows; 0 skips it. */
    double (*row)(void *context, int64_t row, double *design, double *target);
    void *context;
} ew_regression_problem;

typedef struct {
    int64_t width;
    double *coefficients;
    double *factor; /* the upper Cholesky factor of the precision, in LAPACK's column order */
    double noise;   /* the residuals' standard deviation; 1 if logistic */
} ew_regression;

/* The factor that makes weights add up to Kish's effective number of rows, so that uneven ones call
 * for stronger penalties. It is 1 for NULL. */
double ew_weight_scale(const double *weights, int64_t count);

ew_status ew_regression_fit(const ew_host *host, const ew_regression_problem *problem,
                            ew_regression *fitted);

/* Plain least squares: the residuals' sum of squares, and the design's rank. It reads no penalties,
 * and passes over a column that the earlier ones explain, such as a category's last level. */
ew_status ew_least_squares(const ew_host *host, const ew_regression_problem *problem,
                           double *squares, int64_t *rank);

/* Widens the posterior by the largest design effect that the rows' clusters have on the
 * coefficients from `first` to before `end`. */
ew_status ew_regression_widen(const ew_host *host, const ew_regression_problem *problem,
                              const int32_t *clusters, int64_t first, int64_t end,
                              ew_regression *fitted);

/* Draws x width coefficients, in antithetic pairs, so that their mean is the estimate itself. NULL
 * if there is no memory. */
double *ew_regression_draw(const ew_host *host, const ew_regression *fitted, int64_t draws,
                           uint64_t seed);

ew_status ew_regression_save(const ew_regression *fitted, const ew_archive *archive, int64_t index);
ew_status ew_regression_load(const ew_host *host, const ew_archive *archive, int64_t index,
                             int64_t width, ew_regression *fitted);

#ifdef __cplusplus
}
#endif

#endif
