#include <elsewise/sdk/linear.h>

#include <cblas.h>
#include <elsewise/sdk/random.h>
#include <elsewise/sdk/regression.h>
#include <elsewise/sdk/rows.h>
#include <elsewise/sdk/scaling.h>
#include <elsewise/sdk/statistics.h>
#include <math.h>
#include <string.h>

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
    const int32_t *clusters = rows->clusters;
    for (from.arm = 0; from.arm < model->count; from.arm++) {
        scale_weights(&from);
        EW_TRY(ew_regression_fit(host, &problem, &model->regressions[from.arm]));
        /* By the design effect on the effects or, with a regression an arm, on the arm's level. */
        if (clusters)
            EW_TRY(ew_regression_widen(host, &problem, clusters, model->dummies > 0,
                                       1 + model->dummies, &model->regressions[from.arm]));
    }
    return EW_OK;
}

/* Width x draws, so that a coefficient's draws lie together. NULL if there is no memory. */
static double *draw_coefficients(const ew_host *host, const ew_regression *fitted, int64_t draws,
                                 uint64_t seed) {
    const double *by_draw = ew_regression_draw(host, fitted, draws, seed);
    double *drawn = by_draw ? EW_NEW(host, double, draws * fitted->width) : NULL;
    for (int64_t j = 0; drawn && j < draws; j++)
        cblas_dcopy(fitted->width, by_draw + j * fitted->width, 1, drawn + j, draws);
    host->release(host, by_draw);
    return drawn;
}

/* A row's features that are not 0 once scaled. With many levels, they are few. */
typedef struct {
    int64_t count, *places;
    float *values;
} sparse_row;

static void read_row(const linear_model *model, const float *covariates, sparse_row *row) {
    ew_scale_covariates(model->scaling, covariates, 1, row->values);
    row->count = 0;
    for (int64_t j = 0; j < model->schema->feature_count; j++) {
        const float value = row->values[j];
        row->places[row->count] = j;
        row->values[row->count] = value;
        row->count += value != 0;
    }
}

static void add_slopes(const sparse_row *row, const double *slopes, int64_t draws, double *sums) {
    for (int64_t j = 0; j < row->count; j++)
        if (draws == 1)
            *sums += row->values[j] * slopes[row->places[j]];
        else
            cblas_daxpy(draws, row->values[j], slopes + row->places[j] * draws, 1, sums, 1);
}

static void add_treatment(const linear_model *model, const sparse_row *row,
                          const int32_t *treatment, const double *drawn, int64_t draws,
                          double *sums) {
    const int64_t features = model->schema->feature_count, plain = 1 + model->dummies + features;
    for (int64_t k = 0; k < model->dummies; k++) {
        if (!ew_dummy_of(model->schema, treatment, k))
            continue;
        cblas_daxpy(draws, 1, drawn + (1 + k) * draws, 1, sums, 1);
        if (model->width > plain)
            add_slopes(row, drawn + (plain + k * features) * draws, draws, sums);
    }
}

static void answer_row(const linear_model *model, const sparse_row *row, const ew_query *query,
                       int64_t index, double *const *drawn, double *untreated,
                       const ew_draws *out) {
    const int64_t draws = query->draws, step = ew_treatment_width(model->schema);
    for (int64_t asked = 0, last = -1; asked < query->asked; asked++) {
        const int32_t *treatment = query->treatments + (index * query->asked + asked) * step;
        const int64_t k = model->shape.form == EW_LINEAR_BY_ARM ? treatment[0] : 0;
        if (k != last) {
            memcpy(untreated, drawn[k], draws * sizeof *untreated);
            add_slopes(row, drawn[k] + (1 + model->dummies) * draws, draws, untreated);
            last = k;
        }
        const int64_t first = ew_draw_index(query, index, asked);
        memcpy(out->mean + first, untreated, draws * sizeof *untreated);
        add_treatment(model, row, treatment, drawn[k], draws, out->mean + first);
        for (int64_t at = first; at < first + draws; at++) {
            out->mean[at] = model->shape.logistic ? ew_expit(out->mean[at]) : out->mean[at];
            out->noise[at] = model->regressions[k].noise;
        }
    }
}

ew_status ew_linear_predict(const ew_host *host, const void *state, const ew_query *query,
                            const ew_draws *draws) {
    const linear_model *model = state;
    const int64_t features = model->schema->feature_count;
    sparse_row row = {0, EW_NEW(host, int64_t, features), EW_NEW(host, float, features)};
    double *untreated = EW_NEW(host, double, query->draws);
    double **drawn = EW_NEW(host, double *, model->count);
    if (!row.places || !row.values || !untreated || !drawn)
        return EW_FAILED;
    for (int64_t k = 0; k < model->count; k++)
        if (!(drawn[k] = draw_coefficients(host, &model->regressions[k], query->draws,
                                           ew_seed_part(query->seed, k))))
            return EW_FAILED;
    for (int64_t i = 0; i < query->rows->count; i++) {
        read_row(model, query->rows->covariates + i * features, &row);
        answer_row(model, &row, query, i, drawn, untreated, draws);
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

ew_status ew_linear_regress(const ew_host *host, ew_linear_shape shape, const ew_rows *known,
                            const ew_rows *rows, double *means, double *noise) {
    void *state;
    EW_TRY(ew_linear_fit(host, shape, known, &state));
    const ew_query query = {sizeof query, 0, rows, 1, rows->treatments, .draws = 1};
    return ew_linear_predict(host, state, &query, &(ew_draws){sizeof(ew_draws), 0, means, noise});
}
