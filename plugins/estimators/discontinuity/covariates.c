#include "covariates.h"

#include <lapacke.h>
#include <math.h>
#include <stdlib.h>

enum { ROWS_A_COVARIATE = 5 };

/* A smooth function of the score has next to no noise, so a jump must also be of some size. */
static const double BALANCE_ALPHA = 0.01, LEAST_DEVIATIONS = 0.05;

static const float *covariates_of(const assignment *rule, int64_t i) {
    const ew_rows *rows = rule->data->train->rows;
    return rows->covariates + rule->rows.places[i] * rows->schema->feature_count;
}

static void read_feature(const assignment *rule, int64_t feature, span among, double *values) {
    FOR_SPAN (i, among)
        values[i] = covariates_of(rule, i)[feature];
}

static bool is_listed(const ew_data *data, int64_t index) {
    const ew_feature *feature = ew_feature_at(data->train->rows->schema, index);
    for (int64_t k = 0; k < data->listed_covariates.count; k++)
        if (strcmp(data->listed_covariates.items[k],
                   feature->source ? feature->source : feature->column) == 0)
            return true;
    return false;
}

static int by_imbalance(const void *first, const void *second) {
    const covariate *a = first, *b = second;
    if (a->jump.p_value != b->jump.p_value)
        return a->jump.p_value < b->jump.p_value ? -1 : 1;
    return (a->feature > b->feature) - (a->feature < b->feature);
}

ew_status check_balance(const ew_host *host, const assignment *rule, const contrast *across,
                        balance *found) {
    const int64_t features = rule->data->train->rows->schema->feature_count;
    const span near = across->near;
    double *values = EW_NEW(host, double, rule->rows.count);
    *found = (balance){.items = EW_NEW(host, covariate, features), .p_value = 1};
    if (!values || !found->items)
        return EW_FAILED;
    for (int64_t j = 0; j < features; j++) {
        read_feature(rule, j, near, values);
        if (!varies(values, (span){near.first, rule->rows.cut}) &&
            !varies(values, (span){rule->rows.cut, near.end}))
            continue;
        const ew_estimate jump = jump_in(across, values);
        if (jump.p_value > 0)
            found->items[found->count++] =
                (covariate){j, jump, .deviation = summary_of(values, near).deviation};
    }
    qsort(found->items, found->count, sizeof *found->items, by_imbalance);
    for (covariate *one = found->items; one < found->items + found->count; one++) {
        const bool sizeable = fabs(one->jump.value) > LEAST_DEVIATIONS * one->deviation;
        const double p_value = sizeable ? one->jump.p_value * (double)found->count : 1;
        one->jumps = p_value < BALANCE_ALPHA;
        one->adjusts = !one->jumps && is_listed(rule->data, one->feature);
        found->adjusting += one->adjusts;
        found->p_value = fmin(found->p_value, p_value);
    }
    host->release(host, values);
    return EW_OK;
}

static span main_span(const contrast *across) {
    return (span){across->lines[BELOW].near.first, across->lines[ABOVE].near.end};
}

/* Fills a column with what the two lines leave of the values, times the roots of their weights.
 * Gives its length, or 0 if they leave only the rounding of single precision. */
static double take_out_lines(const contrast *across, const double *roots, const double *values,
                             double *column) {
    const span near = main_span(across);
    double squares = 0, whole = 0;
    for (const local_fit *line = across->lines; line < across->lines + 2; line++) {
        const polynomial fitted = fit_polynomial(line, values);
        FOR_SPAN (i, line->near) {
            const double left = values[i] - value_at(line, &fitted, across->rows->x[i]);
            column[i - near.first] = roots[i] * left;
            squares += pow(roots[i] * left, 2);
            whole += pow(roots[i] * values[i], 2);
        }
    }
    return squares > 1e-13 * whole ? sqrt(squares) : 0;
}

/* Least squares of the outcome and the treatment. Fills features x 2 coefficients. */
static ew_status fit_coefficients(const ew_host *host, const assignment *rule,
                                  const contrast *across, const balance *by, const double *roots,
                                  double *coefficients, lapack_int *rank) {
    const span near = main_span(across);
    const int64_t height = size_of(near), width = by->adjusting;
    double *terms = EW_NEW(host, double, height *(width + 2) + width + rule->rows.count);
    lapack_int *pivots = EW_NEW(host, lapack_int, width);
    if (!terms || !pivots)
        return EW_FAILED;
    double *targets = terms + height * width, *scales = targets + 2 * height;
    double *values = scales + width;
    for (int64_t c = 0, k = 0; c < by->count; c++) {
        if (!by->items[c].adjusts)
            continue;
        read_feature(rule, by->items[c].feature, near, values);
        const double length = take_out_lines(across, roots, values, terms + k * height);
        scales[k] = length > 0 ? 1 / length : 0;
        for (int64_t i = 0; i < height; i++)
            terms[k * height + i] *= scales[k];
        k++;
    }
    take_out_lines(across, roots, rule->given.outcome, targets);
    take_out_lines(across, roots, rule->given.treatment, targets + height);
    if (LAPACKE_dgelsy(LAPACK_COL_MAJOR, (lapack_int)height, (lapack_int)width, 2, terms,
                       (lapack_int)height, targets, (lapack_int)height, pivots, 1e-6, rank) != 0)
        return EW_FAIL(host, "could not fit the covariates near the cutoff");
    for (int64_t c = 0, k = 0; c < by->count; c++) {
        if (!by->items[c].adjusts)
            continue;
        coefficients[2 * by->items[c].feature] = scales[k] * targets[k];
        coefficients[2 * by->items[c].feature + 1] = scales[k] * targets[height + k];
        k++;
    }
    host->release(host, terms);
    return EW_OK;
}

ew_status adjust(const ew_host *host, const assignment *rule, const contrast *across,
                 const balance *by, adjusted *result) {
    const int64_t count = rule->rows.count;
    const int64_t features = rule->data->train->rows->schema->feature_count;
    double *outcome = EW_NEW(host, double, 3 * count + 2 * features);
    if (!outcome)
        return EW_FAILED;
    double *treatment = outcome + count, *roots = treatment + count, *coefficients = roots + count;
    FOR_SPAN (i, main_span(across))
        roots[i] = sqrt(weight_in(&across->lines[i >= rule->rows.cut], i));
    const double effective = degrees_of(&rule->rows, main_span(across), roots);
    *result = (adjusted){rule->given, 1, effective >= ROWS_A_COVARIATE * (double)by->adjusting};
    if (!result->made)
        return EW_OK;
    lapack_int rank;
    EW_TRY(fit_coefficients(host, rule, across, by, roots, coefficients, &rank));
    for (int64_t i = 0; i < count; i++) {
        const float *own = covariates_of(rule, i);
        outcome[i] = rule->given.outcome[i];
        treatment[i] = rule->given.treatment[i];
        for (int64_t j = 0; j < features; j++) {
            outcome[i] -= coefficients[2 * j] * own[j];
            treatment[i] -= coefficients[2 * j + 1] * own[j];
        }
    }
    /* Fitting them shrinks the residuals by about as much as it adds to the jump's variance. */
    *result = (adjusted){{outcome, treatment}, pow(effective / (effective - rank), 2), true};
    return EW_OK;
}

ew_status check_attrition(const ew_host *host, const assignment *rule, const contrast *across,
                          ew_estimate *jump) {
    *jump = (ew_estimate){0};
    if (rule->all.count == rule->rows.count)
        return EW_OK;
    contrast of_all;
    double *lacks = EW_NEW(host, double, rule->all.count);
    EW_TRY(lacks ? contrast_of(host, &rule->all, across->level, &of_all) : EW_FAILED);
    for (int64_t i = 0; i < rule->all.count; i++)
        lacks[i] = rule->all.places[i] >= rule->data->train->rows->count;
    set_bandwidths(&of_all, across->widths);
    *jump = jump_in(&of_all, lacks);
    return EW_OK;
}
