#include "means.h"

#include <elsewise/sdk/statistics.h>
#include <float.h>
#include <math.h>

/* With fewer events than this, or non-events, their count says little of their variance. */
enum { FEW_EVENTS = 10 };

/* The degrees of freedom that all arms' variance counts for, beside an arm's own. */
static const double BORROWED_DEGREES = 4;

/* Skewness may pull an interval's near end in by this part of its reach, and no more. */
static const double MOST_PULL = 0.15;

/* A p-value is found by halving, down to where a level can still be told from 1. Below that it
 * is Student's. */
static const double LEAST_P = 1e-12;
enum { HALVINGS = 30 };

static bool is_binary(scope within) {
    return within.by->people->rows.schema->outcome_kind == EW_OUTCOME_BINARY;
}

/* The first term of Cornish and Fisher's expansion of Student's ratio (Johnson 1978) moves the
 * interval towards the long tail. */
void skewed_interval(double level, ew_estimated_mean mean, double *low, double *high) {
    const double reach = ew_critical_value(level, mean.degrees);
    const double normal = ew_critical_value(level, INFINITY);
    const double shift = fmin(fabs(mean.skewness), 1) * (2 * normal * normal + 1) / 6;
    const double far = reach + shift, near = reach - fmin(shift, MOST_PULL * reach);
    *low = mean.value - mean.standard_error * (mean.skewness > 0 ? near : far);
    *high = mean.value + mean.standard_error * (mean.skewness > 0 ? far : near);
}

static ew_estimated_mean with_skewness(double value, double variance, double degrees,
                                       double third) {
    return (ew_estimated_mean){value, sqrt(variance), degrees,
                               .skewness = variance > 0 ? third / pow(variance, 1.5) : 0};
}

void wilson_interval(double chance, double pull, double *low, double *high) {
    const double half_width = sqrt(pull * chance * (1 - chance) + pull * pull / 4);
    *low = chance > 0 ? fmax(fmin((chance + pull / 2 - half_width) / (1 + pull), chance), 0) : 0;
    *high = chance < 1 ? fmin(fmax((chance + pull / 2 + half_width) / (1 + pull), chance), 1) : 1;
}

/* Wilson's score interval, for as many rows as would give the mean its variance (Korn and Graubard
 * 1998). Few events cannot vouch for more rows than the arm is worth. */
static void bound_chance(double level, double events, arm_mean *mean) {
    const double p = mean->value = fmin(fmax(mean->value, 0), 1);
    const double eased = (p * mean->effective_rows + 0.5) / (mean->effective_rows + 1);
    double rows = eased * (1 - eased) / mean->variance;
    if (fmin(events, mean->rows - events) < FEW_EVENTS || !isfinite(rows))
        rows = fmin(rows, mean->effective_rows);
    wilson_interval(p, pow(ew_critical_value(level, mean->degrees), 2) / rows, &mean->low,
                    &mean->high);
    mean->variance = eased * (1 - eased) / rows;
}

/* A small arm may not have met the outcome's tail yet. The longer the tail, the fewer degrees of
 * freedom its own variance has, and the further it is raised towards that of all arms. */
static void allow_for_tail(scope within, double own_variance, arm_mean *mean) {
    const weighting *by = within.by;
    const double pooled = by->variance / mean->effective_rows;
    if (by->kurtosis > 0 && pooled > own_variance)
        mean->variance += (pooled - own_variance) * BORROWED_DEGREES /
                          (BORROWED_DEGREES + 2 * mean->effective_rows / by->kurtosis);
    skewed_interval(within.level,
                    with_skewness(mean->value, mean->variance, mean->degrees, mean->third),
                    &mean->low, &mean->high);
}

ew_status estimate_mean(const ew_host *host, scope within, int64_t arm, arm_mean *mean) {
    const weighting *by = within.by;
    const ew_rows *rows = &by->people->rows;
    ew_sampling sample = by->people->sample;
    *mean = (arm_mean){.shifts = mean->shifts ? mean->shifts
                                              : EW_NEW(host, double, sample.cluster_limit)};
    double *scores = EW_NEW(host, double, 2 * rows->count + sample.cluster_limit);
    if (!mean->shifts || !scores)
        return EW_FAILED;
    double *weights = scores + rows->count, *more_shifts = weights + rows->count;
    sample.weights = weights;

    for (int64_t i = 0; i < rows->count; i++) {
        const bool inside = !within.groups || within.groups[i] == within.group;
        weights[i] = inside ? ew_weight_of(rows, i) * by->shares[i] : 0;
        scores[i] = weights[i] > 0 ? expected_of(by, i, arm) : NAN;
    }
    const ew_estimated_mean expected = ew_mean_with_shifts(&sample, scores, mean->shifts);

    double total = 0, squares = 0, cubes = 0, events = 0;
    for (int64_t i = 0; i < rows->count; i++) {
        const bool inside = !within.groups || within.groups[i] == within.group;
        const double weight = weights[i] =
            inside && rows->treatments[i] == arm ? ew_weight_of(rows, i) * by->multipliers[i] : 0;
        scores[i] = weight > 0 ? residual_of(by, i) : NAN;
        total += weight, squares += weight * weight, cubes += weight * weight * weight;
        events += weight > 0 && rows->outcomes[i] == 1;
    }
    const ew_estimated_mean residual = ew_mean_with_shifts(&sample, scores, more_shifts);

    /* Which rows came to be in the study is no part of the doubt about those very rows. */
    for (int64_t c = 0; c < sample.cluster_limit; c++)
        mean->shifts[c] = more_shifts[c] + (by->people->conditional ? 0 : mean->shifts[c]);
    mean->variance = ew_variance_of_shifts(&sample, mean->shifts);
    host->release(host, scores);
    mean->value = expected.value + residual.value;
    mean->degrees = fmin(expected.degrees, residual.degrees);
    mean->most_degrees = fmax(expected.degrees, residual.degrees);
    mean->rows = residual.rows;
    mean->clusters = residual.clusters;
    mean->effective_rows = total * total / squares;
    mean->third = by->skewness * pow(residual.standard_error, 3) * cubes / pow(squares, 1.5);
    if (isnan(mean->value) || isnan(expected.standard_error + residual.standard_error)) {
        mean->variance = mean->low = mean->high = NAN;
    } else if (is_binary(within)) {
        /* No adjustment can find events in an arm that had none. */
        mean->value = events == 0 || events == mean->rows ? events / mean->rows : mean->value;
        bound_chance(within.level, events, mean);
    } else {
        allow_for_tail(within, pow(residual.standard_error, 2), mean);
    }
    return EW_OK;
}

ew_estimate mean_estimate(const arm_mean *mean) {
    return (ew_estimate){sizeof(ew_estimate), .value = mean->value, sqrt(mean->variance), mean->low,
                         mean->high};
}

double degrees_of_difference(const arm_mean *arm, const arm_mean *base) {
    const double degrees =
        pow(arm->variance + base->variance, 2) /
        (pow(arm->variance, 2) / arm->degrees + pow(base->variance, 2) / base->degrees);
    return fmin(degrees, fmax(arm->most_degrees, base->most_degrees));
}

static double combined(double a, double b, double correlation) {
    return isinf(a) || isinf(b) ? INFINITY : sqrt(fmax(a * a + b * b - 2 * correlation * a * b, 0));
}

/* The interval of f(arm) - f(base), recovered from the two means' own (Newcombe 1998; Zou and
 * Donner 2008). `slopes` are f's, at the two means. */
static ew_estimate recover(scope within, const arm_mean *arm, const arm_mean *base,
                           double (*f)(double), const double slopes[2]) {
    const double errors[] = {sqrt(arm->variance), sqrt(base->variance)};
    const double product = errors[0] * errors[1];
    const double covariance =
        ew_covariance_of_shifts(&within.by->people->sample, arm->shifts, base->shifts);
    const double correlation = product > 0 ? covariance / product : 0;
    const double a = f(arm->value), b = f(base->value);
    if (isnan(product))
        return (ew_estimate){sizeof(ew_estimate), .value = a - b, NAN, NAN, NAN};
    return (ew_estimate){sizeof(ew_estimate), .value = a - b,
                         combined(slopes[0] * errors[0], slopes[1] * errors[1], correlation),
                         a - b - combined(a - f(arm->low), f(base->high) - b, correlation),
                         a - b + combined(f(arm->high) - a, b - f(base->low), correlation)};
}

static double same(double mean) {
    return mean;
}

static double logarithm(double mean) {
    return mean > 0 ? log(mean) : -INFINITY;
}

static double log_odds(double mean) {
    return logarithm(mean) - logarithm(1 - mean);
}

ew_estimate difference_of(scope within, const arm_mean *arm, const arm_mean *base) {
    ew_estimate difference = recover(within, arm, base, same, (const double[]){1, 1});
    if (isnan(difference.standard_error))
        return difference;
    if (is_binary(within)) {
        difference.low = fmax(difference.low, -1);
        difference.high = fmin(difference.high, 1);
        return difference;
    }
    skewed_interval(within.level,
                    with_skewness(difference.value, pow(difference.standard_error, 2),
                                  degrees_of_difference(arm, base), arm->third - base->third),
                    &difference.low, &difference.high);
    return difference;
}

/* As difference_of has it at that level, for a difference above 0, but with no pass over the rows.
 */
static double lower_end(bool binary, double level, arm_mean higher, arm_mean lower, double error) {
    double low, high;
    if (!binary) {
        skewed_interval(level,
                        with_skewness(higher.value - lower.value, error * error,
                                      degrees_of_difference(&higher, &lower),
                                      higher.third - lower.third),
                        &low, &high);
        return low;
    }
    const double correlation = (higher.variance + lower.variance - error * error) /
                               (2 * sqrt(higher.variance * lower.variance));
    /* Their variances already allow for few events. */
    bound_chance(level, higher.rows / 2.0, &higher);
    bound_chance(level, lower.rows / 2.0, &lower);
    return higher.value - lower.value -
           combined(higher.value - higher.low, lower.high - lower.value, correlation);
}

ew_estimate tested_difference_of(scope within, const arm_mean *arm, const arm_mean *base) {
    ew_estimate made = difference_of(within, arm, base);
    if (!(made.standard_error > 0) || !isfinite(made.high - made.low))
        return made;
    const arm_mean *higher = made.value > 0 ? arm : base, *lower = made.value > 0 ? base : arm;
    double holds_zero = log(LEAST_P), excludes_zero = 0;
    for (int step = 0; step < HALVINGS; step++) {
        const double middle = (holds_zero + excludes_zero) / 2;
        const double end =
            lower_end(is_binary(within), -expm1(middle), *higher, *lower, made.standard_error);
        *(end > 0 ? &excludes_zero : &holds_zero) = middle;
    }
    const double student =
        ew_f_tail(pow(made.value / made.standard_error, 2), 1, degrees_of_difference(arm, base));
    made.p_value =
        holds_zero > log(LEAST_P) ? exp(excludes_zero) : fmax(fmin(student, LEAST_P), DBL_MIN);
    return made;
}

static ew_estimate exponential(ew_estimate logged) {
    const double value = isfinite(logged.value) ? exp(logged.value) : NAN;
    return (ew_estimate){sizeof(ew_estimate), .value = value, value * logged.standard_error,
                         exp(logged.low), exp(logged.high)};
}

ew_estimate ratio_of(scope within, const arm_mean *arm, const arm_mean *base) {
    return exponential(
        recover(within, arm, base, logarithm, (const double[]){1 / arm->value, 1 / base->value}));
}

ew_estimate odds_ratio_of(scope within, const arm_mean *arm, const arm_mean *base) {
    const double slopes[] = {1 / (arm->value * (1 - arm->value)),
                             1 / (base->value * (1 - base->value))};
    return exponential(recover(within, arm, base, log_odds, slopes));
}
