/* An effect that is one estimate over another: a nudge's on the outcome, over its on the treatment.
 */
#ifndef ESTIMATORS_RATIO_H
#define ESTIMATORS_RATIO_H

#include "claims.h"

/* The numerator y and the denominator t, with their variances and covariance. */
typedef struct {
    double y, t, yy, yt, tt;
} ratio_terms;

/* Of y - ratio t. */
static inline double variance_at(ratio_terms terms, double ratio) {
    return fmax(terms.yy - 2 * ratio * terms.yt + ratio * ratio * terms.tt, 0);
}

/* Every b that passes the test of Anderson and Rubin (1949): (y - b t)^2 <= c^2 variance(y - b t).
 * That is a quadratic in b, whose solutions are bounded only if t itself is clear of 0. */
static inline ew_estimate anderson_rubin(ratio_terms terms, double critical_value) {
    const double c2 = critical_value * critical_value;
    const double ratio = isfinite(terms.y / terms.t) ? terms.y / terms.t : 0;

    /* In the distance d from the ratio: curvature d^2 - 2 tilt d - c^2 variance <= 0. */
    const double curvature = terms.t * terms.t - c2 * terms.tt;
    const double tilt = c2 * (ratio * terms.tt - terms.yt), variance = variance_at(terms, ratio);
    if (!(curvature > 0))
        return unbounded(ratio);
    const double root = sqrt(tilt * tilt + curvature * c2 * variance);
    return (ew_estimate){sizeof(ew_estimate), .value = ratio,
                         .standard_error = sqrt(variance) / fabs(terms.t),
                         .low = ratio + fmin(tilt - root, 0) / curvature,
                         .high = ratio + fmax(tilt + root, 0) / curvature};
}

#endif
