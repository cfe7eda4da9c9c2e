/* Calonico, Cattaneo and Titiunik (2014), in the form of Calonico, Cattaneo and Farrell (2020).
 * Each of three steps weighs a coefficient's variance, found at a pilot bandwidth, against its
 * bias, found at the bandwidth from the step before. */
#include "bandwidth.h"

#include "local.h"

#include <math.h>

enum { PILOT_SCORES = 10 };

static const double JUST_BEYOND = 1 + 1e-8;

typedef struct {
    const lineup *rows;
    variables given;
    const double *target; /* whose error counts, unless it is that of each side's own ratio */
    bool by_sides;
    double pilot, widest;
    double *weights, *residuals, *combined;
} search;

/* For the coefficient of x^power in a fit of this degree. */
typedef struct {
    int degree, power;
    double bias_bandwidths[2];
    bool regularised;
} step;

typedef struct {
    double variance, bias, bias_variance;
} error_terms;

static double quantile_of(const lineup *rows, double share) {
    const double rank = share * (double)rows->count;
    return (rows->x[(int64_t)ceil(rank) - 1] + rows->x[(int64_t)floor(rank)]) / 2;
}

static double least_pilot(const lineup *rows) {
    return JUST_BEYOND * reach_of_both(rows, PILOT_SCORES);
}

static double pilot_of(const lineup *rows) {
    const span all = {0, rows->count};
    const double spread = fmin(summary_of(rows->x, all).deviation,
                               (quantile_of(rows, 0.75) - quantile_of(rows, 0.25)) / 1.349);
    return 2.576 * spread * pow((double)count_scores(rows, all), -0.2);
}

/* A ratio's error is, to first order, that of (outcome - ratio * treatment) / its denominator. */
static const double *linearise(const search *work, span among, double numerator,
                               double denominator) {
    FOR_SPAN (i, among)
        work->combined[i] =
            (work->given.outcome[i] - numerator / denominator * work->given.treatment[i]) /
            denominator;
    return work->combined;
}

static double pilot_jump(const search *work, const double *values) {
    const local_fit below = local_fit_of(work->rows, BELOW, 1, work->pilot);
    const local_fit above = local_fit_of(work->rows, ABOVE, 1, work->pilot);
    return fit_polynomial(&above, values).of[0] - fit_polynomial(&below, values).of[0];
}

static double variance_of(const search *work, const local_fit *fit, const double *values) {
    find_residuals(fit, fit->near, values, work->residuals);
    return covariance_of(work->rows, fit->near, work->weights, work->residuals, work->residuals);
}

static error_terms errors_on(const search *work, step taken, int side) {
    const int next = taken.degree + 1;
    const local_fit fit = local_fit_of(work->rows, side, taken.degree, work->pilot);
    const double *values =
        !work->by_sides ? work->target
                        : linearise(work, side_of(work->rows, side),
                                    fit_polynomial(&fit, work->given.outcome).of[taken.power],
                                    fit_polynomial(&fit, work->given.treatment).of[taken.power]);
    weigh_for(&fit, taken.power, work->weights);
    const double variance = pow(work->pilot, 2 * taken.power + 1) * variance_of(work, &fit, values);
    const double factor = bias_factor(work->rows, fit.near, work->weights, next) /
                          pow(work->pilot, next - taken.power);

    const local_fit higher = local_fit_of(work->rows, side, next, taken.bias_bandwidths[side]);
    weigh_for(&higher, next, work->weights);
    return (error_terms){variance, factor * weighted_sum(higher.near, work->weights, values),
                         taken.regularised ? factor * factor * variance_of(work, &higher, values)
                                           : 0};
}

/* Where the terms say nothing, as for a constant outcome, it is the widest. */
static double best_bandwidth(const search *work, step taken) {
    const error_terms below = errors_on(work, taken, BELOW), above = errors_on(work, taken, ABOVE);
    const double squared_bias =
        pow(above.bias - below.bias, 2) + 3 * (above.bias_variance + below.bias_variance);
    const double ratio = (2 * taken.power + 1) * (above.variance + below.variance) /
                         (2 * (taken.degree + 1 - taken.power) * squared_bias);
    return fmin(pow(ratio, 1.0 / (2 * taken.degree + 3)), work->widest);
}

/* The kernel is 0 at its edge, so that lies at the next score, or where the next would be. */
static double least_bandwidth(const lineup *rows, int scores) {
    double least = 0;
    for (int side = BELOW; side <= ABOVE; side++) {
        const double last = reach_of(rows, side, scores), next = reach_of(rows, side, scores + 1);
        least = fmax(least, next > last ? next : last * (1 + 1.0 / FEWEST_SCORES));
    }
    return least;
}

/* A limit is some row's score, which no output may quote, so it is rounded up to two digits. */
static double keep_within(double bandwidth, double least, double most) {
    if (bandwidth > least && bandwidth < most)
        return bandwidth;
    const double limit = fmax(bandwidth, least), unit = pow(10, floor(log10(limit)) - 1);
    return ceil(limit / unit - 1e-9) * unit;
}

static bandwidths take_steps(const search *work) {
    const lineup *rows = work->rows;
    const step first = {
        3, 3, {JUST_BEYOND * -rows->x[0], JUST_BEYOND * rows->x[rows->count - 1]}, false};
    const double cubic = fmax(best_bandwidth(work, first), least_pilot(rows));
    const double bias = keep_within(best_bandwidth(work, (step){2, 2, {cubic, cubic}, true}),
                                    least_bandwidth(rows, FEWEST_SCORES + 1), work->widest);
    return (bandwidths){keep_within(best_bandwidth(work, (step){1, 0, {bias, bias}, true}),
                                    least_bandwidth(rows, FEWEST_SCORES), work->widest),
                        bias};
}

/* The published choice for a fuzzy design takes each side's own ratio. Where the outcome is far
 * from 0, that heeds only the treatment, and misses a curve in the outcome. So the ratio of the
 * jumps makes a choice too, and the narrower stands. */
static bandwidths choose_for_ratio(search *work) {
    work->by_sides = true;
    const bandwidths by_sides = take_steps(work);
    work->by_sides = false;
    work->target =
        linearise(work, (span){0, work->rows->count}, pilot_jump(work, work->given.outcome),
                  pilot_jump(work, work->given.treatment));
    const bandwidths by_jumps = take_steps(work);
    return by_sides.main <= by_jumps.main ? by_sides : by_jumps;
}

ew_status choose_bandwidths(const ew_host *host, const lineup *rows, variables given, bool fuzzy,
                            bandwidths *chosen) {
    double *room = EW_NEW(host, double, 3 * rows->count);
    if (!room)
        return EW_FAILED;
    const double widest = fmax(-rows->x[0], rows->x[rows->count - 1]);
    search work = {rows,
                   given,
                   .target = given.outcome,
                   .pilot = fmax(fmin(pilot_of(rows), widest), least_pilot(rows)),
                   .widest = widest,
                   .weights = room,
                   .residuals = room + rows->count,
                   .combined = room + 2 * rows->count};
    *chosen = fuzzy ? choose_for_ratio(&work) : take_steps(&work);
    host->release(host, room);
    return EW_OK;
}

bool can_fit(const lineup *rows, bandwidths widths) {
    return widths.main > reach_of_both(rows, FEWEST_SCORES - 1) &&
           widths.bias > reach_of_both(rows, FEWEST_SCORES);
}
