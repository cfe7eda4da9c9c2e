/* Repeated looks use the asymptotic confidence sequence of Waudby-Smith, Arbour, Sinha, Kennedy and
 * Ramdas (2024). After n units, with r = n rho^2, it reaches
 *
 *     sqrt((1 + 1/r) (log(1 + r) - 2 log alpha))
 *
 * standard errors to each side. The p-value is the alpha at which that reaches 0. */
#include "tests.h"

#include <elsewise/sdk/statistics.h>
#include <float.h>
#include <math.h>

static const double POWER = 0.8;

/* The r at which a 95% sequence is tightest. Other levels share it, so that a p-value has none. */
static const double TIGHTEST = 8.2;

static double progress(testing rule, ew_estimated_mean difference) {
    return TIGHTEST * (double)difference.clusters / (double)rule.planned;
}

double critical_value(testing rule, ew_estimated_mean difference) {
    if (!rule.planned)
        return ew_critical_value(rule.level, difference.degrees);
    const double r = progress(rule, difference);
    return sqrt((1 + 1 / r) * (log1p(r) - 2 * log1p(-rule.level)));
}

double p_value_of(testing rule, ew_estimated_mean difference) {
    if (difference.value == 0 || isnan(difference.value + difference.standard_error))
        return 1;
    const double squared = pow(difference.value / difference.standard_error, 2);
    if (isinf(squared))
        return DBL_MIN;
    if (!rule.planned)
        return fmax(ew_f_tail(squared, 1, difference.degrees), DBL_MIN);
    const double r = progress(rule, difference);
    return fmin(fmax(sqrt(1 + r) * exp(-squared * r / (2 * (1 + r))), DBL_MIN), 1);
}

ew_estimate test_difference(testing rule, ew_estimated_mean difference) {
    const double reach = critical_value(rule, difference) * difference.standard_error;
    return (ew_estimate){sizeof(ew_estimate),       .value = difference.value,
                         difference.standard_error, difference.value - reach,
                         difference.value + reach,  p_value_of(rule, difference)};
}

double detectable(testing rule, ew_estimated_mean difference) {
    return (critical_value(rule, difference) + ew_normal_quantile(POWER)) *
           difference.standard_error;
}

/* Fieller's interval: every L for which difference - L base passes the test. So it holds 0 just
 * when the difference's does. In the distance d from the estimate,
 *
 *     curvature d^2 - 2 tilt d - c^2 spread <= 0. */
ew_estimate test_lift(testing rule, ew_estimated_mean difference, double base, double variance,
                      double covariance) {
    const double lift = difference.value / base, c2 = pow(critical_value(rule, difference), 2);
    const double spread =
        fmax(pow(difference.standard_error, 2) - 2 * lift * covariance + lift * lift * variance, 0);
    const double curvature = base * base - c2 * variance;
    const double tilt = c2 * (lift * variance - covariance);
    const double root = sqrt(tilt * tilt + curvature * c2 * spread);
    return (ew_estimate){sizeof(ew_estimate),
                         .value = 100 * lift,
                         100 * sqrt(spread) / base,
                         curvature > 0 ? 100 * (lift + fmin(tilt - root, 0) / curvature)
                                       : -INFINITY,
                         curvature > 0 ? 100 * (lift + fmax(tilt + root, 0) / curvature) : INFINITY,
                         p_value_of(rule, difference)};
}
