#include "least_squares.h"

#include <cblas.h>
#include <elsewise/sdk/regression.h>
#include <math.h>

enum { MOST_TERMS = 3000 };

static const double PENALTY = 1e-7; /* only so that a category's levels may add up to 1 */

typedef struct {
    const ew_rows *rows;
    int64_t arm, width;
    double *units;
    const double *targets;
} regression;

/* An intercept, the features, and the arms but for the control and the one asked about. */
static int64_t term_count(const ew_schema *schema) {
    return schema->feature_count + effect_count(schema);
}

ew_status validate_least_squares(const ew_host *host, const ew_rows *rows) {
    const int64_t terms = term_count(rows->schema);
    return terms <= MOST_TERMS && terms + 1 < rows->count
               ? EW_OK
               : EW_REFUSE(host,
                           "'adjust: regression' cannot fit %ld terms to %ld rows; remove it, or "
                           "use fewer covariates",
                           (long)terms + 1, (long)rows->count);
}

static double fill_row(void *context, int64_t row, double *design, double *target) {
    const regression *model = context;
    const ew_rows *rows = model->rows;
    const int64_t features = rows->schema->feature_count, own = rows->treatments[row];
    for (int64_t j = 0; j < features; j++)
        design[j] =
            ((double)rows->covariates[row * features + j] - rows->covariates[j]) / model->units[j];
    design[features] = 1;
    for (int64_t other = 1, at = features + 1; at < model->width; other++)
        if (other != model->arm)
            design[at++] = own == other;
    *target = model->targets[row];
    return ew_weight_of(rows, row);
}

/* Fills `fitted` and, unless it is NULL, each row's leverage. */
static ew_status project(const ew_host *host, regression *model, const double *targets,
                         double *fitted, double *leverages) {
    const int64_t width = model->width;
    double *penalties = EW_NEW(host, double, 2 * width), *design = penalties + width, target;
    if (!penalties)
        return EW_FAILED;
    for (int64_t k = 0; k < width; k++)
        penalties[k] = PENALTY;
    model->targets = targets;
    const ew_regression_problem problem = {model->rows->count, width, .penalties = penalties,
                                           .row = fill_row, .context = model};
    ew_regression solution;
    EW_TRY(ew_regression_fit(host, &problem, &solution));
    for (int64_t i = 0; i < model->rows->count; i++) {
        const double weight = fill_row(model, i, design, &target);
        fitted[i] = cblas_ddot((int)width, design, 1, solution.coefficients, 1);
        if (!leverages)
            continue;
        cblas_dtrsv(CblasColMajor, CblasUpper, CblasTrans, CblasNonUnit, (int)width,
                    solution.factor, (int)width, design, 1);
        leverages[i] = weight * cblas_ddot((int)width, design, 1, design, 1);
    }
    host->release(host, solution.factor);
    return EW_OK;
}

ew_status score_least_squares(const ew_host *host, const ew_question *question, int64_t arm,
                              effect_scores *effect) {
    const ew_rows *rows = question->rows;
    const int64_t count = rows->count, features = rows->schema->feature_count;
    const double *doses = question->data->train->dose;
    regression model = {rows, arm, term_count(rows->schema),
                        .units = EW_NEW(host, double, features)};
    double *amounts = EW_NEW(host, double, 4 * count), *of_amount = amounts + count;
    double *of_outcome = of_amount + count, *leverages = of_outcome + count;
    if (!model.units || !amounts)
        return EW_FAILED;
    for (int64_t j = 0; j < features; j++) {
        for (int64_t i = 0; i < count; i++)
            model.units[j] = fmax(model.units[j], fabs((double)rows->covariates[i * features + j] -
                                                       rows->covariates[j]));
        model.units[j] = model.units[j] > 0 ? model.units[j] : 1;
    }
    for (int64_t i = 0; i < count; i++)
        amounts[i] = doses ? doses[i] - doses[0] : rows->treatments[i] == arm;
    EW_TRY(project(host, &model, amounts, of_amount, NULL));
    EW_TRY(project(host, &model, rows->outcomes, of_outcome, leverages));
    EW_TRY(score_residuals(host, question, amounts, of_amount, of_outcome, effect));
    if (!effect->scores)
        return EW_OK;

    /* A row pulls the fit towards itself, and so has too small a residual (HC2). */
    const double value = effect->estimate.value;
    for (int64_t i = 0; i < count; i++)
        effect->scores[i] =
            value + (effect->scores[i] - value) / sqrt(fmax(1 - leverages[i], 1e-3));
    ew_estimated_mean mean = ew_weighted_mean(&effect->sample, effect->scores);
    mean.value = value;
    effect->estimate = ew_interval_of(mean, question->level);
    return EW_OK;
}
