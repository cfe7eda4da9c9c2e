#include "means.h"

#include "tests.h"

#include <math.h>

enum { FEWEST_EVENTS = 20 };

static void add_up(const unit_set *units, const double *scores, arm_mean *arms) {
    for (int64_t a = 0; a < units->arm_count; a++)
        arms[a] = (arm_mean){0};
    for (int64_t u = 0; u < units->count; u++) {
        if (isnan(scores[u]))
            continue;
        arm_mean *arm = &arms[units->arms[u]];
        arm->count++;
        arm->weight += weight_of(units, u);
        arm->mean += weight_of(units, u) * scores[u];
        arm->unusual += scores[u] != 0;
        arm->draws += scores[u] != 1;
    }
    for (arm_mean *arm = arms; arm < arms + units->arm_count; arm++) {
        arm->mean /= arm->weight;
        arm->unusual = arm->draws < arm->unusual ? arm->draws : arm->unusual;
        arm->draws = arm->count;
    }
}

/* The SDK's jackknife, which for independent units needs no memory. Without weights it gives
 * Welch's variances. */
static void leave_units_out(const unit_set *units, const double *scores, arm_mean *arms) {
    for (int64_t u = 0; u < units->count; u++) {
        if (isnan(scores[u]))
            continue;
        arm_mean *arm = &arms[units->arms[u]];
        const double weight = weight_of(units, u);
        const double shift = weight * (scores[u] - arm->mean) / (arm->weight - weight);
        arm->variance += shift * shift;
        arm->degrees += weight * weight;
    }
    for (arm_mean *arm = arms; arm < arms + units->arm_count; arm++) {
        arm->variance *= arm->count > 1 ? 1 - 1.0 / (double)arm->count : NAN;
        arm->degrees = fmax(arm->weight * arm->weight / arm->degrees - 1, 1);
    }
}

static ew_status leave_clusters_out(const ew_host *host, const unit_set *units,
                                    const double *scores, arm_mean *arms) {
    const ew_sampling *sample = &units->sample;
    double *own = EW_NEW(host, double, units->count + 2 * sample->cluster_limit);
    if (!own)
        return EW_FAILED;
    double *of_control = own + units->count, *of_other = of_control + sample->cluster_limit;
    for (int64_t a = 0; a < units->arm_count; a++) {
        for (int64_t u = 0; u < units->count; u++)
            own[u] = units->arms[u] == a ? scores[u] : NAN;
        const ew_estimated_mean mean = ew_mean_with_shifts(sample, own, a ? of_other : of_control);
        arms[a].draws = mean.clusters;
        arms[a].variance = mean.standard_error * mean.standard_error;
        arms[a].degrees = mean.degrees;
        arms[a].covariance = a ? ew_covariance_of_shifts(sample, of_other, of_control) : 0;
    }
    host->release(host, own);
    return EW_OK;
}

ew_status measure_arms(const ew_host *host, const unit_set *units, const double *scores,
                       arm_mean *arms) {
    add_up(units, scores, arms);
    if (units->sample.clusters)
        return leave_clusters_out(host, units, scores, arms);
    leave_units_out(units, scores, arms);
    return EW_OK;
}

bool has_rare_events(const arm_mean *arm) {
    return arm->unusual < FEWEST_EVENTS && 2 * arm->unusual < arm->count;
}

/* An arm that happened to have no event would seem to be known exactly. It gets the variance of the
 * two arms' units together, which is the right one if there is no effect. */
static double variance_beside(const arm_mean *arm, const arm_mean *other) {
    const double n = (double)arm->count, m = (double)other->count;
    const double pooled = (n * n * arm->variance + m * m * other->variance) / (n + m) / n;
    return has_rare_events(arm) && pooled > arm->variance ? pooled : arm->variance;
}

/* The degrees of freedom are Welch's, unless the arms share clusters. */
ew_estimated_mean difference_from_control(const arm_mean *arms, int64_t arm) {
    const arm_mean *own = &arms[arm];
    const double a = variance_beside(own, arms), b = variance_beside(arms, own);
    const double variance = a + b - 2 * own->covariance, share = a / (a + b);
    const double welch = 1 / (pow(share, 2) / own->degrees + pow(1 - share, 2) / arms->degrees);
    const bool apart = fabs(own->covariance) < 1e-9 * (a + b);
    const double rounding = 1e-10 * fabs(arms->mean), difference = own->mean - arms->mean;
    return (ew_estimated_mean){.value = fabs(difference) > rounding ? difference : 0,
                               .standard_error = variance < 0 ? 0 : sqrt(variance),
                               .degrees = apart ? welch : fmin(own->degrees, arms->degrees),
                               .rows = own->count + arms->count,
                               .clusters = own->draws + arms->draws};
}

double imbalance_p(const arm_mean *arms, int64_t arm_count) {
    double least = 1;
    for (int64_t a = 1; a < arm_count; a++)
        least = fmin(least, p_value_of(ONE_LOOK, difference_from_control(arms, a)));
    return fmin(least * (double)(arm_count - 1), 1);
}
