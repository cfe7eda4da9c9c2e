#include "comparison.h"

#include <elsewise/sdk/statistics.h>
#include <math.h>

/* Adjusting assumes that the covariates came first, which a smaller gain does not repay. */
static const double WORTHWHILE_WIDTH = 0.98;

/* Covariates are set aside if chance would seldom have them move a difference as far. */
static const double SUSPECT_SHIFT = 0.01;

static bool has_enough(const arm_mean *arm) {
    return arm->count >= EW_LEAST_GROUP && isfinite(arm->mean + arm->variance);
}

bool can_compare(const comparison *made, int64_t arm) {
    return has_enough(&made->plain[0]) && has_enough(&made->plain[arm]);
}

static bool narrows(const arm_mean *adjusted, const arm_mean *plain, int64_t arm_count) {
    double sum = 0;
    for (int64_t a = 1; a < arm_count; a++) {
        const double ratio = difference_from_control(adjusted, a).standard_error /
                             difference_from_control(plain, a).standard_error;
        sum += ratio <= 1 ? ratio : INFINITY;
    }
    return sum <= WORTHWHILE_WIDTH * (double)(arm_count - 1);
}

/* The covariates' own mean is a draw too. It is common to all arms, and so cancels in differences.
 */
static void add_common_variance(arm_mean *adjusted, const arm_mean *expected, int64_t arm_count) {
    double weight = 0, variance = 0;
    for (const arm_mean *arm = expected; arm < expected + arm_count; arm++)
        weight += arm->weight, variance += arm->weight * arm->weight * arm->variance;
    for (arm_mean *arm = adjusted; arm < adjusted + arm_count; arm++)
        arm->common = variance / (weight * weight);
}

/* What is known of revenue/orders comes from those who ordered, however many others there are. */
static ew_status measure_metric(const experiment *study, const int64_t *bases, arm_mean *arms) {
    EW_TRY(measure_arms(study->out.host, &study->units, study->scores, arms));
    for (int64_t a = 0; a < study->units.arm_count; a++) {
        const double n = (double)arms[a].count, k = (double)bases[a];
        if (k == 0 || k == n)
            continue;
        arms[a].variance *= k < EW_LEAST_GROUP ? NAN : (1 - 1 / n) / (1 - 1 / k);
        arms[a].degrees = fmin(arms[a].degrees, k - 1);
    }
    return EW_OK;
}

static ew_status narrow(const experiment *study, const int64_t *bases, comparison *made) {
    const ew_host *host = study->out.host;
    const unit_set *units = &study->units;
    arm_mean *adjusted = EW_NEW(host, arm_mean, 2 * units->arm_count);
    if (!adjusted)
        return EW_FAILED;
    arm_mean *expected = adjusted + units->arm_count;
    const char *suspect;
    EW_TRY(expect_scores(host, units, &study->covariates, study->scores, made->plain,
                         study->expected, &suspect));
    for (int64_t u = 0; u < units->count; u++)
        study->scores[u] -= study->expected[u];
    EW_TRY(measure_metric(study, bases, adjusted));
    if (!narrows(adjusted, made->plain, units->arm_count))
        return EW_OK;
    EW_TRY(measure_arms(host, units, study->expected, expected));
    add_common_variance(adjusted, expected, units->arm_count);
    if (imbalance_p(expected, units->arm_count) < SUSPECT_SHIFT)
        made->suspect = suspect;
    else
        made->arms = adjusted;
    return EW_OK;
}

ew_status compare_arms(const experiment *study, const metric *measured, const int32_t *groups,
                       int32_t group, comparison *made) {
    const ew_host *host = study->out.host;
    const unit_set *units = &study->units;
    arm_mean *plain = EW_NEW(host, arm_mean, units->arm_count);
    int64_t *bases = EW_NEW(host, int64_t, units->arm_count);
    if (!plain || !bases)
        return EW_FAILED;
    *made = (comparison){measured, plain, .arms = plain};
    EW_TRY(score_units(host, units, measured, groups, group, study->scores, bases));
    EW_TRY(measure_metric(study, bases, plain));
    bool may_narrow = study->covariates.count > 0;
    for (const arm_mean *arm = plain; arm < plain + units->arm_count; arm++)
        may_narrow &= has_enough(arm) && !has_rare_events(arm);
    return may_narrow ? narrow(study, bases, made) : EW_OK;
}

ew_estimate lift_of(testing rule, const comparison *made, int64_t arm) {
    const arm_mean *control = made->arms;
    if (!(control->mean > 0))
        return (ew_estimate){sizeof(ew_estimate), .value = NAN, NAN, NAN, NAN};
    return test_lift(rule, difference_from_control(made->arms, arm), control->mean,
                     control->variance + control->common,
                     made->arms[arm].covariance - control->variance);
}
