/* Cattaneo, Jansson and Ma (2020). On each side, the density is the slope of a local polynomial
 * through the empirical distribution function. The bandwidths suit a quadratic, and the test uses a
 * cubic, which corrects its bias. */
#include "density.h"

#include "local.h"

#include <elsewise/sdk/statistics.h>
#include <float.h>
#include <math.h>

/* A pilot fit takes in this many scores beyond its terms, where there are so many. */
enum { SPARE_SCORES = 20 };

/* Variance over squared bias, for the slope of a quadratic and the cubic term of a quartic under a
 * uniform kernel; and what x^3 adds to a quadratic's slope under the triangular one. */
static const double SLOPE_CONSTANT = 3840.0 / 7, CUBIC_CONSTANT = 37739520.0 / 11,
                    SLOPE_BIAS = -3.0 / 7;

typedef struct {
    const lineup *rows;
    double total;
    double *distribution, *weights, *influences;
} ladder;

typedef struct {
    double value, variance;
    span near;
} slope;

/* A row raises the distribution function at every other whose score is no lower. */
static slope density_on(const ladder *work, int side, int degree, double bandwidth) {
    const lineup *rows = work->rows;
    const local_fit fit = local_fit_of(rows, side, degree, bandwidth);
    weigh_for(&fit, 1, work->weights);
    double later = 0;
    for (span tied = {fit.near.end, fit.near.end}; tied.end > fit.near.first;
         tied.end = tied.first) {
        while (tied.first > fit.near.first && rows->x[tied.first - 1] == rows->x[tied.end - 1])
            later += work->weights[--tied.first];
        FOR_SPAN (i, tied)
            work->influences[i] = (later - work->weights[i]) / work->total;
    }
    return (slope){weighted_sum(fit.near, work->weights, work->distribution),
                   covariance_of(rows, fit.near, rows->weights, work->influences, work->influences),
                   fit.near};
}

static double keep_within(const lineup *rows, double bandwidth, int terms) {
    return fmax(fmin(bandwidth, reach_of_both(rows, rows->count)),
                reach_of_both(rows, SPARE_SCORES + terms));
}

static double median_of(double a, double b, double c) {
    return fmax(fmin(a, b), fmin(fmax(a, b), c));
}

static double best_bandwidth(double variance, double bias) {
    return pow(variance / (4 * bias * bias), 0.2);
}

/* The pilots are those that would be best if the scores were normal. */
static void choose_bandwidths(const ladder *work, double *bandwidths) {
    const lineup *rows = work->rows;
    const summary scores = summary_of(rows->x, (span){0, rows->count});
    const double z = scores.mean / scores.deviation, z2 = z * z;
    const double mass = (double)rows->count * exp(-z2 / 2) / sqrt(2 * M_PI);
    const double for_variance = keep_within(
        rows, scores.deviation * pow(SLOPE_CONSTANT / (4 * pow(z2 - 1, 2) * mass), 1.0 / 5), 3);
    const double for_bias = keep_within(
        rows,
        scores.deviation *
            pow(5 * CUBIC_CONSTANT / (4 * pow(z2 * z2 - 6 * z2 + 3, 2) * mass), 1.0 / 9),
        5);

    double variances[2], biases[2];
    for (int side = BELOW; side <= ABOVE; side++) {
        const local_fit quartic = local_fit_of(rows, side, 4, for_bias);
        variances[side] = for_variance * density_on(work, side, 2, for_variance).variance;
        biases[side] =
            SLOPE_BIAS * fit_polynomial(&quartic, work->distribution).of[3] / pow(for_bias, 3);
    }
    const double variance = variances[BELOW] + variances[ABOVE];
    const double of_difference =
        keep_within(rows, best_bandwidth(variance, biases[ABOVE] - biases[BELOW]), 3);
    const double of_sum =
        keep_within(rows, best_bandwidth(variance, biases[ABOVE] + biases[BELOW]), 3);
    for (int side = BELOW; side <= ABOVE; side++) {
        const double own = fmax(
            fmin(best_bandwidth(variances[side], biases[side]), reach_of(rows, side, rows->count)),
            reach_of(rows, side, SPARE_SCORES + 3));
        bandwidths[side] = median_of(own, of_difference, of_sum);
    }
}

/* Scores that are rounded heap on some values, all along their range. This is the variance of a
 * score's count about its neighbours', over that of chance. The scores next to the cutoff take no
 * part, since sorting would move those. */
static double heaping_of(const lineup *rows, span near) {
    enum { SPARED = 2 };
    const double spared[] = {reach_of(rows, BELOW, SPARED), reach_of(rows, ABOVE, SPARED)};
    double before = 0, middle = 0, squares = 0, expected = 0;
    for (span tied = ties_from(rows, near.first); tied.first < near.end;
         tied = ties_from(rows, tied.end)) {
        const bool is_spared = fabs(rows->x[tied.first]) <= spared[tied.first >= rows->cut];
        const double after = is_spared ? 0 : (double)size_of(tied);
        if (before > 0 && middle > 0 && after > 0) {
            squares += pow(middle - (before + after) / 2, 2);
            expected += middle + (before + after) / 4;
        }
        before = middle, middle = after;
    }
    return squares / expected;
}

ew_status test_for_sorting(const ew_host *host, const lineup *rows, sorting *found) {
    double *room = EW_NEW(host, double, 3 * rows->count);
    if (!room)
        return EW_FAILED;
    ladder work = {rows, 0, room, room + rows->count, room + 2 * rows->count};
    for (int64_t i = 0; i < rows->count; i++)
        work.distribution[i] = work.total += rows->weights[i];
    for (int64_t i = rows->count - 1; i >= 0; i--)
        work.distribution[i] = i + 1 < rows->count && rows->x[i + 1] == rows->x[i]
                                   ? work.distribution[i + 1]
                                   : work.distribution[i] / work.total;

    double bandwidths[2];
    choose_bandwidths(&work, bandwidths);
    const slope below = density_on(&work, BELOW, 3, bandwidths[BELOW]);
    const slope above = density_on(&work, ABOVE, 3, bandwidths[ABOVE]);
    const span near = {below.near.first, above.near.end};
    FOR_SPAN (i, below.near)
        work.influences[i] *= -1;
    lineup independent = *rows;
    independent.clusters = NULL;
    const double variance =
        fmax(covariance_of(rows, near, rows->weights, work.influences, work.influences),
             covariance_of(&independent, near, rows->weights, work.influences, work.influences) *
                 heaping_of(rows, near));
    const double f = pow(above.value - below.value, 2) / variance;
    *found = (sorting){above.value > below.value ? ABOVE : BELOW,
                       isfinite(f) ? fmax(ew_f_tail(f, 1, INFINITY), DBL_MIN) : NAN};
    host->release(host, room);
    return EW_OK;
}
