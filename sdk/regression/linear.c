#include <elsewise/sdk/linear.h>

#include "regression/regression.h"

#include <cblas.h>
#include <elsewise/sdk/random.h>
#include <elsewise/sdk/rows.h>
#include <elsewise/sdk/scaling.h>
#include <math.h>

typedef struct {
    ew_linear_shape shape;
    const ew_schema *schema;
    ew_scaling *scaling;
    int64_t dummies, width, count;
    ew_regression *regressions;
} linear_model;

static linear_model *new_linear(const ew_host *host, ew_linear_shape shape,
                                const ew_schema *schema) {
    linear_model *model = EW_NEW(host, linear_model, 1);
    if (!model)
        return NULL;
    const int by_arm = shape.form == EW_LINEAR_BY_ARM;
    *model = (linear_model){.shape = shape,
                            .schema = schema,
                            .dummies = by_arm ? 0 : ew_dummy_count(schema),
                            .count = by_arm ? schema->treatment_count : 1};
    const int64_t slopes = shape.form == EW_LINEAR_INTERACTED ? 1 + model->dummies : 1;
    model->width = 1 + model->dummies + slopes * schema->feature_count;
    model->regressions = EW_NEW(host, ew_regression, model->count);
    return model->regressions ? model : NULL;
}

/* The design is 1, the dummies, x, and then x times each dummy. `scratch` has room for a row of it.
 */
static void fill_design(const linear_model *model, const float *covariates,
                        const int32_t *treatment, float *scratch, double *design) {
    const int64_t features = model->schema->feature_count, plain = 1 + model->dummies + features;
    const float *dummies = scratch + 1, *x = dummies + model->dummies;
    scratch[0] = 1;
    if (model->dummies > 0)
        ew_dummy_code(model->schema, treatment, scratch + 1);
    ew_scale_covariates(model->scaling, covariates, 1, scratch + 1 + model->dummies);
    for (int64_t j = 0; j < plain; j++)
        design[j] = scratch[j];
    for (int64_t k = 0; model->width > plain && k < model->dummies; k++)
        for (int64_t j = 0; j < features; j++)
            design[plain + k * features + j] = dummies[k] * x[j];
}

typedef struct {
    const linear_model *model;
    const ew_rows *rows;
    int64_t arm;
    float *scratch;
    double weight_scale;
} training;

static int is_used(const training *from, int64_t row) {
    return from->model->shape.form != EW_LINEAR_BY_ARM || from->rows->treatments[row] == from->arm;
}

/* Makes the weights add up to Kish's effective number of rows, so that uneven weights leave the
 * posterior as wide as they should. */
static void scale_weights(training *from) {
    const double *weights = ew_rows_slice(from->rows, 0, from->rows->count).weights;
    double total = 0, squares = 0;
    for (int64_t i = 0; weights && i < from->rows->count; i++)
        if (is_used(from, i))
            total += weights[i], squares += weights[i] * weights[i];
    from->weight_scale = squares > 0 ? total / squares : 1;
}

static double training_row(void *context, int64_t row, double *design, double *target) {
    const training *from = context;
    const ew_rows one = ew_rows_slice(from->rows, row, 1);
    if (!is_used(from, row))
        return 0;
    fill_design(from->model, one.covariates, one.treatments, from->scratch, design);
    *target = ew_scale_outcome(from->model->scaling, one.outcomes[0]);
    return one.weights ? from->weight_scale * one.weights[0] : 1;
}

ew_status ew_linear_fit(const ew_host *host, ew_linear_shape shape, const ew_rows *rows,
                        void **state) {
    linear_model *model = *state = new_linear(host, shape, rows->schema);
    if (!model)
        return EW_FAILED;
    training from = {.model = model, .rows = rows, .scratch = EW_NEW(host, float, model->width)};
    double *penalties = EW_NEW(host, double, model->width);
    if (!from.scratch || !penalties)
        return EW_FAILED;
    for (int64_t j = 0; j < model->width; j++)
        penalties[j] = j > model->dummies ? shape.penalty : shape.logistic ? 1e-2 : 1e-4;
    EW_TRY(ew_scaling_fit(host, rows, &model->scaling));
    const ew_regression_problem problem = {.count = rows->count,
                                           .width = model->width,
                                           .logistic = shape.logistic,
                                           .penalties = penalties,
                                           .row = training_row,
                                           .context = &from};
    for (from.arm = 0; from.arm < model->count; from.arm++) {
        scale_weights(&from);
        EW_TRY(ew_regression_fit(host, &problem, &model->regressions[from.arm]));
    }
    return EW_OK;
}

ew_status ew_linear_predict(const ew_host *host, const void *state, const ew_query *query,
                            const ew_draws *draws) {
    const linear_model *model = state;
    float *scratch = EW_NEW(host, float, model->width);
    double *design = EW_NEW(host, double, model->width);
    const double **drawn = EW_NEW(host, const double *, model->count);
    if (!scratch || !design || !drawn)
        return EW_FAILED;
    for (int64_t k = 0; k < model->count; k++) {
        drawn[k] = ew_regression_draw(host, &model->regressions[k], query->draws,
                                      ew_seed_part(query->seed, k));
        if (!drawn[k])
            return EW_FAILED;
    }
    for (int64_t cell = 0; cell < query->rows->count * query->asked; cell++) {
        const int32_t *treatment = query->treatments + cell * ew_treatment_width(model->schema);
        const int64_t k = model->shape.form == EW_LINEAR_BY_ARM ? treatment[0] : 0;
        double *mean = draws->mean + cell * query->draws;
        fill_design(model,
                    query->rows->covariates + cell / query->asked * model->schema->feature_count,
                    treatment, scratch, design);
        cblas_dgemv(CblasRowMajor, CblasNoTrans, (int)query->draws, (int)model->width, 1, drawn[k],
                    (int)model->width, design, 1, 0, mean, 1);
        for (int64_t j = 0; j < query->draws; j++) {
            mean[j] = model->shape.logistic ? 1 / (1 + exp(-mean[j])) : mean[j];
            draws->noise[cell * query->draws + j] = model->regressions[k].noise;
        }
    }
    ew_unscale_draws(model->scaling, query, draws);
    return EW_OK;
}

ew_status ew_linear_save(const ew_host *host, const void *state, const ew_archive *archive) {
    (void)host;
    const linear_model *model = state;
    for (int64_t k = 0; k < model->count; k++)
        EW_TRY(ew_regression_save(&model->regressions[k], archive, k));
    return ew_scaling_save(model->scaling, archive);
}

ew_status ew_linear_load(const ew_host *host, ew_linear_shape shape, const ew_schema *schema,
                         const ew_archive *archive, void **state) {
    linear_model *model = *state = new_linear(host, shape, schema);
    if (!model)
        return EW_FAILED;
    for (int64_t k = 0; k < model->count; k++)
        EW_TRY(ew_regression_load(host, archive, k, model->width, &model->regressions[k]));
    return ew_scaling_load(host, schema, archive, &model->scaling);
}
