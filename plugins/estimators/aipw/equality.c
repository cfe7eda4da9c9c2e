/* Wald's statistic, referred to F as Welch (1951) does for independent estimates and as Hotelling
 * does for those that share clusters. The larger p-value stands. */
#include "equality.h"

#include <elsewise/sdk/statistics.h>
#include <lapacke.h>
#include <math.h>

static double welch_tail(const estimate_set *set, const double *variances, double wald) {
    const double k = (double)set->count;
    double precision = 0, doubt = 0;
    for (int64_t j = 0; j < set->count; j++)
        precision += 1 / variances[j];
    for (int64_t j = 0; j < set->count; j++)
        doubt += pow(1 - 1 / (variances[j] * precision), 2) / set->degrees[j];
    return ew_f_tail(wald / (k - 1) / (1 + 2 * (k - 2) * doubt / (k * k - 1)), k - 1,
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
        *p_value =
            fmax(*p_value, ew_f_tail(wald * spare_degrees / (set->shared_degrees * (count - 1)),
                                     count - 1, spare_degrees));
    return EW_OK;
}
