/* With L(d, p, h) the rows' weights for the coefficient of x^p in a fit of degree d, on each side:
 *
 *     conventional  l = L(1, 0, h)
 *     corrected     a = l - sum(l x^2) L(2, 2, b)
 *
 * The variance by the weights `a` takes in the noise of the correction too. */
#include "jump.h"

#include "../ratio.h"

#include <elsewise/sdk/statistics.h>
#include <float.h>

ew_status contrast_of(const ew_host *host, const lineup *rows, double level, contrast *made) {
    double *room = EW_NEW(host, double, 4 * rows->count);
    if (!room)
        return EW_FAILED;
    *made = (contrast){rows, level, .conventional = room, .corrected = room + rows->count,
                       .residuals = {room + 2 * rows->count, room + 3 * rows->count}};
    return EW_OK;
}

static span near_on(const contrast *across, int side) {
    return within(across->rows, side, fmax(across->widths.main, across->widths.bias));
}

void set_bandwidths(contrast *across, bandwidths widths) {
    const lineup *rows = across->rows;
    across->widths = widths;
    across->near = (span){near_on(across, BELOW).first, near_on(across, ABOVE).end};
    FOR_SPAN (i, across->near)
        across->conventional[i] = across->corrected[i] = 0;
    for (int side = BELOW; side <= ABOVE; side++) {
        across->lines[side] = local_fit_of(rows, side, 1, widths.main);
        across->quadratics[side] = local_fit_of(rows, side, 2, widths.bias);
        weigh_for(&across->lines[side], 0, across->conventional);
        weigh_for(&across->quadratics[side], 2, across->corrected);
        const span near = near_on(across, side);
        const double sign = side == ABOVE ? 1 : -1;
        const double bias = bias_factor(rows, near, across->conventional, 2);
        FOR_SPAN (i, near) {
            across->corrected[i] = sign * (across->conventional[i] - bias * across->corrected[i]);
            across->conventional[i] *= sign;
        }
    }
    across->degrees = degrees_of(rows, across->near, across->corrected);
}

static void fill_residuals(const contrast *across, const double *values, double *residuals) {
    for (int side = BELOW; side <= ABOVE; side++)
        find_jackknife_residuals(&across->quadratics[side], near_on(across, side), values,
                                 residuals);
}

static ew_estimate interval_of(const contrast *across, double value, double variance) {
    const ew_estimated_mean found = {value, sqrt(variance), .degrees = across->degrees};
    ew_estimate interval = ew_interval_of(found, across->level);
    const double f = value * value / variance;
    interval.p_value = isfinite(f) ? fmax(ew_f_tail(f, 1, across->degrees), DBL_MIN) : 0;
    return interval;
}

ew_estimate jump_in(const contrast *across, const double *values) {
    double *residuals = across->residuals[0];
    fill_residuals(across, values, residuals);
    return interval_of(
        across, weighted_sum(across->near, across->corrected, values),
        covariance_of(across->rows, across->near, across->corrected, residuals, residuals));
}

static ratio_terms jumps_by(const contrast *across, const double *weights, variables given,
                            double inflation) {
    const double *y = across->residuals[0], *t = across->residuals[1];
    return (ratio_terms){weighted_sum(across->near, weights, given.outcome),
                         weighted_sum(across->near, weights, given.treatment),
                         inflation * covariance_of(across->rows, across->near, weights, y, y),
                         inflation * covariance_of(across->rows, across->near, weights, y, t),
                         inflation * covariance_of(across->rows, across->near, weights, t, t)};
}

/* The interval holds however small the treatment's jump is (Feir, Lemieux and Marmer 2016). It is
 * about the plain ratio of these jumps, which differs from `value` only in the second order. */
static ew_estimate invert_test(const contrast *across, ratio_terms jumps, double value,
                               double standard_error) {
    const ew_estimate passed =
        anderson_rubin(jumps, ew_critical_value(across->level, across->degrees));
    if (!isfinite(passed.low + value + standard_error + jumps.yy))
        return unbounded(isfinite(value) ? value : 0);
    return (ew_estimate){.value = value,
                         .standard_error = standard_error,
                         .low = fmin(passed.low, value),
                         .high = fmax(passed.high, value),
                         .p_value = interval_of(across, jumps.y, jumps.yy).p_value};
}

effects ratio_of_jumps(const contrast *across, variables given, double inflation) {
    fill_residuals(across, given.outcome, across->residuals[0]);
    fill_residuals(across, given.treatment, across->residuals[1]);
    const ratio_terms plain = jumps_by(across, across->conventional, given, inflation);
    const ratio_terms robust = jumps_by(across, across->corrected, given, inflation);

    /* The bias and the variance are those of (outcome - ratio treatment) / the treatment's jump. */
    const double ratio = plain.y / plain.t, scale = fabs(plain.t);
    return (effects){invert_test(across, robust, ratio + (robust.y - ratio * robust.t) / plain.t,
                                 sqrt(variance_at(robust, ratio)) / scale),
                     invert_test(across, plain, ratio, sqrt(variance_at(plain, ratio)) / scale),
                     interval_of(across, robust.t, robust.tt),
                     interval_of(across, robust.y, robust.yy),
                     robust.t == 0 ? 0 : robust.t * robust.t / robust.tt};
}
