/* Wald's statistic, referred to F as Welch (1951) does for independent estimates and as Hotelling
 * does for those that share clusters. The larger p-value stands. */
#include "equality.h"

#include <lapacke.h>
#include <math.h>

/* The regularised incomplete beta function, by the continued fraction of Abramowitz and Stegun
 * 26.5.8, summed from its far end. */
static double incomplete_beta(double x, double a, double b) {
    enum { DEPTH = 400 };
    const int mirrored = x > (a + 1) / (a + b + 2);
    const double p = mirrored ? b : a, q = mirrored ? a : b, at = mirrored ? 1 - x : x;
    double tail = 1;
    for (int m = DEPTH; m >= 0; m--) {
        const double even = (m + 1) * (q - m - 1) * at / ((p + 2 * m + 1) * (p + 2 * m + 2));
        const double odd = -(p + m) * (p + q + m) * at / ((p + 2 * m) * (p + 2 * m + 1));
        tail = 1 + odd / (1 + even / tail);
    }
    int sign;
    const double log_beta = lgamma_r(p, &sign) + lgamma_r(q, &sign) - lgamma_r(p + q, &sign);
    const double value = exp(p * log(at) + q * log1p(-at) - log_beta) / (p * tail);
    return mirrored ? 1 - value : value;
}

static double f_tail(double f, double above, double below) {
    enum { AS_GOOD_AS_ENDLESS = 10000 };
    below = fmin(below, AS_GOOD_AS_ENDLESS);
    return incomplete_beta(below / (below + above * f), below / 2, above / 2);
}

static double welch_tail(const estimate_set *set, const double *variances, double wald) {
    const double k = (double)set->count;
    double precision = 0, doubt = 0;
    for (int64_t j = 0; j < set->count; j++)
        precision += 1 / variances[j];
    for (int64_t j = 0; j < set->count; j++)
        doubt += pow(1 - 1 / (variances[j] * precision), 2) / set->degrees[j];
    return f_tail(wald / (k - 1) / (1 + 2 * (k - 2) * doubt / (k * k - 1)), k - 1,
                  (k * k - 1) / (3 * doubt));
}

ew_status test_equality(const ew_host *host, const estimate_set *set, double *p_value) {
    const int count = (int)set->count;
    double *variances = EW_NEW(host, double, 3 * set->count);
    if (!variances)
        return EW_FAILED;
    double *solved = variances + count; /* the inverse covariance times the gaps, and times 1 */
    for (int j = 0; j < count; j++) {
        variances[j] = set->covariance[j * (set->count + 1)];
        solved[j] = set->values[j] - set->values[0];
        solved[count + j] = 1;
    }
    const double spare_degrees = set->shared_degrees - count + 2;
    *p_value = NAN;
    if (count < 2 || spare_degrees < 1 ||
        LAPACKE_dposv_work(LAPACK_COL_MAJOR, 'U', count, 2, set->covariance, count, solved, count))
        return EW_OK;
    double squares = 0, sum = 0, precision = 0;
    for (int j = 0; j < count; j++) {
        squares += solved[j] * (set->values[j] - set->values[0]);
        sum += solved[j];
        precision += solved[count + j];
    }
    const double wald = fmax(squares - sum * sum / precision, 0);
    *p_value = welch_tail(set, variances, wald);
    if (isfinite(spare_degrees))
        *p_value = fmax(*p_value, f_tail(wald * spare_degrees / (set->shared_degrees * (count - 1)),
                                         count - 1, spare_degrees));
    return EW_OK;
}
