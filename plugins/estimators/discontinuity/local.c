#include "local.h"

#include <lapacke.h>
#include <math.h>

enum { NEIGHBOURS = 3 };

double weight_in(const local_fit *fit, int64_t row) {
    return fit->rows->weights[row] * (1 - fabs(fit->rows->x[row]) / fit->bandwidth);
}

/* Adds the row's weighted value times each of the first powers of x / bandwidth. */
static void add_powers(const local_fit *fit, int64_t row, double value, int count, double *sums) {
    const double u = fit->rows->x[row] / fit->bandwidth;
    double term = weight_in(fit, row) * value;
    for (int k = 0; k < count; k++) {
        sums[k] += term;
        term *= u;
    }
}

local_fit local_fit_of(const lineup *rows, int side, int degree, double bandwidth) {
    local_fit fit = {rows, degree + 1, bandwidth, .near = within(rows, side, bandwidth)};
    FOR_SPAN (i, fit.near)
        add_powers(&fit, i, 1, 2 * degree + 1, fit.moments);
    return fit;
}

/* The normal equations, with `moments` in place of the fit's own. */
static polynomial solve(const local_fit *fit, const double *moments, polynomial sums) {
    const int terms = fit->terms;
    double gram[MOST_TERMS][MOST_TERMS];
    for (int j = 0; j < terms; j++)
        for (int k = 0; k < terms; k++)
            gram[j][k] = moments[j + k];
    bool singular = LAPACKE_dposv_work(LAPACK_COL_MAJOR, 'L', terms, 1, *gram, MOST_TERMS, sums.of,
                                       MOST_TERMS) != 0;
    for (int k = 0; k < terms; k++)
        singular |= gram[k][k] * gram[k][k] < 1e-13 * fit->moments[k + k];
    for (int k = 0; singular && k < terms; k++)
        sums.of[k] = NAN;
    return sums;
}

static polynomial sums_of(const local_fit *fit, const double *values) {
    polynomial sums = {0};
    FOR_SPAN (i, fit->near)
        add_powers(fit, i, values[i], fit->terms, sums.of);
    return sums;
}

polynomial fit_polynomial(const local_fit *fit, const double *values) {
    return solve(fit, fit->moments, sums_of(fit, values));
}

double value_at(const local_fit *fit, const polynomial *curve, double x) {
    const double u = x / fit->bandwidth;
    double value = 0;
    for (int k = fit->terms - 1; k >= 0; k--)
        value = value * u + curve->of[k];
    return value;
}

void weigh_for(const local_fit *fit, int power, double *weights) {
    polynomial unit = {0};
    unit.of[power] = pow(fit->bandwidth, -power);
    const polynomial kernel = solve(fit, fit->moments, unit);
    FOR_SPAN (i, fit->near)
        weights[i] = weight_in(fit, i) * value_at(fit, &kernel, fit->rows->x[i]);
}

double bias_factor(const lineup *rows, span among, const double *weights, int power) {
    double sum = 0;
    FOR_SPAN (i, among) {
        double term = weights[i];
        for (int k = 0; k < power; k++)
            term *= rows->x[i];
        sum += term;
    }
    return sum;
}

double weighted_sum(span among, const double *weights, const double *values) {
    double sum = 0;
    FOR_SPAN (i, among)
        sum += weights[i] * values[i];
    return sum;
}

/* Widens by the nearest score that it lacks, or by two that are as near. */
static span widen(const double *x, span among, double centre, span near) {
    const double down = near.first > among.first ? centre - x[near.first - 1] : INFINITY;
    const double up = near.end < among.end ? x[near.end] - centre : INFINITY;
    const double step = fmin(down, up) * (1 + 1e-9);
    while (near.first > among.first && centre - x[near.first - 1] <= step)
        near.first--;
    while (near.end < among.end && x[near.end] - centre <= step)
        near.end++;
    return near;
}

static void compare_with_neighbours(const lineup *rows, span among, const double *values,
                                    double *residuals) {
    const double *x = rows->x;
    for (span tied = ties_from(rows, among.first); tied.first < among.end;
         tied = ties_from(rows, tied.end)) {
        span near = tied;
        while (size_of(near) <= NEIGHBOURS && size_of(near) < size_of(among))
            near = widen(x, among, x[tied.first], near);
        const double count = (double)size_of(near), scale = sqrt(count / (count - 1));
        double sum = 0;
        FOR_SPAN (i, near)
            sum += values[i];
        FOR_SPAN (i, tied)
            residuals[i] = scale * (values[i] - sum / count);
    }
}

void find_residuals(const local_fit *fit, span among, const double *values, double *residuals) {
    if (!fit->rows->clusters) {
        compare_with_neighbours(fit->rows, among, values, residuals);
        return;
    }
    const polynomial curve = fit_polynomial(fit, values);
    FOR_SPAN (i, among)
        residuals[i] = values[i] - value_at(fit, &curve, fit->rows->x[i]);
}

static double *totals_of(const lineup *rows, int64_t row) {
    return rows->totals + (int64_t)CLUSTER_TOTALS * rows->clusters[row];
}

static void clear_totals(const lineup *rows, span among) {
    FOR_SPAN (i, among)
        memset(totals_of(rows, i), 0, CLUSTER_TOTALS * sizeof(double));
}

void find_jackknife_residuals(const local_fit *fit, span among, const double *values,
                              double *residuals) {
    const lineup *rows = fit->rows;
    if (!rows->clusters) {
        find_residuals(fit, among, values, residuals);
        return;
    }
    const int moment_count = 2 * fit->terms - 1;
    const polynomial sums = sums_of(fit, values);
    clear_totals(rows, among);
    FOR_SPAN (i, fit->near) {
        add_powers(fit, i, 1, moment_count, totals_of(rows, i));
        add_powers(fit, i, values[i], fit->terms, totals_of(rows, i) + moment_count);
    }
    FOR_SPAN (i, among) {
        const double *own = totals_of(rows, i);
        double other_moments[2 * MOST_TERMS - 1] = {0};
        polynomial other_sums = sums;
        for (int k = 0; k < moment_count; k++)
            other_moments[k] = fit->moments[k] - own[k];
        for (int k = 0; k < fit->terms; k++)
            other_sums.of[k] -= own[moment_count + k];
        const polynomial curve = solve(fit, other_moments, other_sums);
        residuals[i] = values[i] - value_at(fit, &curve, rows->x[i]);
    }
}

double covariance_of(const lineup *rows, span among, const double *weights, const double *first,
                     const double *second) {
    if (rows->clusters) {
        clear_totals(rows, among);
        FOR_SPAN (i, among)
            *totals_of(rows, i) += weights[i] * second[i];
    }
    double sum = 0;
    FOR_SPAN (i, among)
        sum +=
            weights[i] * first[i] * (rows->clusters ? *totals_of(rows, i) : weights[i] * second[i]);
    return sum;
}

double degrees_of(const lineup *rows, span among, const double *weights) {
    const double variance = weighted_sum(among, weights, weights);
    return variance * variance / covariance_of(rows, among, weights, weights, weights);
}
