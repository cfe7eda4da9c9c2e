/* Local polynomial regression on one side of the cutoff, with the kernel max(0, 1 - |x| / h). Each
 * coefficient is a weighted sum of the rows' values, and its variance follows from those weights.
 *
 * Arrays have a value for each row of the lineup. A fit that its rows cannot determine gives NAN.
 */
#ifndef DISCONTINUITY_LOCAL_H
#define DISCONTINUITY_LOCAL_H

#include "lineup.h"

enum { MOST_TERMS = 5 };

typedef struct {
    const lineup *rows;
    int terms;
    double bandwidth;
    span near;
    double moments[2 * MOST_TERMS - 1]; /* of x / bandwidth */
} local_fit;

/* In x / bandwidth, from the constant up. */
typedef struct {
    double of[MOST_TERMS];
} polynomial;

local_fit local_fit_of(const lineup *rows, int side, int degree, double bandwidth);

/* The row's own weight, times the kernel's. */
double weight_in(const local_fit *fit, int64_t row);

polynomial fit_polynomial(const local_fit *fit, const double *values);
double value_at(const local_fit *fit, const polynomial *curve, double x);

/* Fills the near rows' weights for the coefficient of x to this power. */
void weigh_for(const local_fit *fit, int power, double *weights);

/* The sum of the weights times x to a power, which is the bias from that power's coefficient. */
double bias_factor(const lineup *rows, span among, const double *weights, int power);

double weighted_sum(span among, const double *weights, const double *values);

/* Fills residuals whose squares estimate the rows' variances. Independent rows are compared with
 * their nearest neighbours in `among` (Abadie and Imbens 2006). That would hide what a cluster
 * shares, so clustered rows are compared with the fit. */
void find_residuals(const local_fit *fit, span among, const double *values, double *residuals);

/* The same, but each cluster is compared with the fit to all the others, as in a jackknife. The fit
 * is at most quadratic. */
void find_jackknife_residuals(const local_fit *fit, span among, const double *values,
                              double *residuals);

/* Of the weighted sums of two variables that have these residuals. */
double covariance_of(const lineup *rows, span among, const double *weights, const double *first,
                     const double *second);

/* Satterthwaite's degrees of freedom for that: few, where a few rows or clusters hold the weight.
 */
double degrees_of(const lineup *rows, span among, const double *weights);

#endif
