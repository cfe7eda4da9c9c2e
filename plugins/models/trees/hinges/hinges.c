/* Adaptive regression splines (Friedman 1991), with steps as well as hinges:
 *
 *     E[y] or log odds = a sum of a few products of lines, hinges and steps
 *
 * The coefficients are not shrunk, so a rule or an interaction that is found is removed whole,
 * where trees leave a part of it to bias an effect. Besides the covariates and the treatment's
 * dummies, a factor may be of two indices: the linear predictors of the outcome and of the first
 * arm. */
#include "search.h"

#include <elsewise/sdk/regression.h>
#include <elsewise/sdk/rows.h>
#include <elsewise/sdk/scaling.h>
#include <elsewise/sdk/statistics.h>
#include <math.h>

static const ew_option options[] = {
    {"penalty", EW_REAL(search_settings, penalty), .fallback = "1.4", .low = 0.1, .high = 100,
     .help = "Multiplies what a term must explain to be kept"},
    {"rounds", EW_INTEGER(search_settings, rounds), .fallback = "10", .low = 0, .high = 1000,
     .help = "The most rounds of adding, revising and dropping terms"},
};

enum { OUTCOME_INDEX, ARM_INDEX, INDEX_COUNT };
enum { MOST_INDEXED = 500 }; /* with more features, the indices are 0 */

/* Columns are the scaled features, the dummies and the indices. */
typedef struct {
    const ew_schema *schema;
    ew_scaling *scaling;
    int64_t features, dummies, width, count;
    float *slopes;     /* indices x features */
    float *low, *high; /* of each column and then the outcome, in the training rows */
    term *terms;
    double *coefficients, noise;
} hinges;

static ew_status new_hinges(const ew_host *host, const ew_schema *schema, hinges **made) {
    hinges *model = *made = EW_NEW(host, hinges, 1);
    if (!model)
        return EW_FAILED;
    *model = (hinges){schema, .features = schema->feature_count, ew_dummy_count(schema)};
    model->width = model->features + model->dummies + INDEX_COUNT;
    model->slopes = EW_NEW(host, float, INDEX_COUNT * model->features + 2 * (model->width + 1));
    model->terms = EW_NEW(host, term, model->dummies + MOST_CHOSEN + 2);
    model->coefficients = EW_NEW(host, double, model->dummies + MOST_CHOSEN + 2);
    if (!model->slopes || !model->terms || !model->coefficients)
        return EW_FAILED;
    model->low = model->slopes + INDEX_COUNT * model->features;
    model->high = model->low + model->width + 1;
    return EW_OK;
}

static void fill_indices(const hinges *model, float *row) {
    for (int k = 0; k < INDEX_COUNT; k++) {
        float index = 0;
        for (int64_t j = 0; j < model->features; j++)
            index += model->slopes[k * model->features + j] * row[j];
        row[model->features + model->dummies + k] = index;
    }
}

static double term_value(const term *own, const float *row) {
    double value = 1;
    for (const factor *part = own->factors; part < own->factors + own->count; part++)
        value *= factor_value(part->kind, part->knot, row[part->column]);
    return value;
}

typedef struct {
    hinges *model;
    int64_t count;
    float *rows; /* count x width */
    double *outcomes;
    float *roots;  /* of the weights */
    float *values; /* terms x padded rows */
    int index;     /* the one being fitted */
} training;

/* The outcome on the features and the dummies, or the first dummy on the features. */
static double index_row(void *context, int64_t i, double *design, double *target) {
    const training *from = context;
    const hinges *model = from->model;
    const float *row = from->rows + i * model->width;
    const int of_arm = from->index == ARM_INDEX;
    design[0] = 1;
    for (int64_t j = 0; j < model->features + (of_arm ? 0 : model->dummies); j++)
        design[1 + j] = row[j];
    *target = of_arm ? row[model->features] : from->outcomes[i];
    return from->roots[i] * from->roots[i];
}

static double term_row(void *context, int64_t i, double *design, double *target) {
    const training *from = context;
    for (int64_t k = 0; k < from->model->count; k++)
        design[k] = from->values[k * ew_padded(from->count) + i];
    *target = from->outcomes[i];
    return from->roots[i] * from->roots[i];
}

/* The first coefficient is the intercept, and is all but free. */
static ew_status regress(const ew_host *host, ew_regression_problem problem, double penalty,
                         ew_regression *fitted) {
    double *penalties = EW_NEW(host, double, problem.width);
    if (!penalties)
        return EW_FAILED;
    for (int64_t k = 0; k < problem.width; k++)
        penalties[k] = k ? penalty : 1e-3;
    problem.penalties = penalties;
    return ew_regression_fit(host, &problem, fitted);
}

static ew_status learn_indices(const ew_host *host, training *from) {
    const hinges *model = from->model;
    const int indices = model->features < 2 || model->features > MOST_INDEXED ? 0
                        : model->dummies > 0                                  ? INDEX_COUNT
                                                                              : 1;
    for (from->index = 0; from->index < indices; from->index++) {
        ew_regression fitted;
        EW_TRY(regress(host,
                       (ew_regression_problem){from->count, 1 + model->features + model->dummies,
                                               .row = index_row, .context = from},
                       1, &fitted));
        for (int64_t j = 0; j < model->features; j++)
            model->slopes[from->index * model->features + j] = (float)fitted.coefficients[1 + j];
        host->release(host, fitted.factor);
    }
    for (int64_t i = 0; i < from->count; i++)
        fill_indices(model, from->rows + i * model->width);
    return EW_OK;
}

static ew_status choose_terms(const ew_host *host, training *from, const search_settings *settings,
                              uint64_t seed) {
    hinges *model = from->model;
    ew_cuts cuts;
    ew_bins bins;
    EW_TRY(ew_cuts_new(host, model->width, EW_MAX_CUTS, &cuts));
    EW_TRY(ew_bins_new(host, model->width, from->count, &bins));
    EW_TRY(ew_bins_learn(host, &bins, &cuts, EW_SPACING_QUANTILE, 0, model->width, from->rows));
    float *columns = EW_NEW(host, float, (model->width * bins.stride));
    if (!columns)
        return EW_FAILED;
    for (int64_t i = 0; i < from->count; i++)
        for (int64_t j = 0; j <= model->width; j++) {
            const float value =
                j < model->width ? (columns[j * bins.stride + i] = from->rows[i * model->width + j])
                                 : (float)from->outcomes[i];
            model->low[j] = i == 0 || value < model->low[j] ? value : model->low[j];
            model->high[j] = i == 0 || value > model->high[j] ? value : model->high[j];
        }
    for (model->count = 1; model->count <= model->dummies; model->count++)
        model->terms[model->count] =
            (term){1, {{(int32_t)(model->features + model->count - 1), STEP_UP, 0.5F}}};
    const column_table data = {bins.stride,
                               columns,
                               &cuts,
                               &bins,
                               from->outcomes,
                               from->roots,
                               model->features + model->dummies + OUTCOME_INDEX,
                               (double)model->features};
    EW_TRY(search_terms(host, &data, settings, seed, model->terms, &model->count));
    from->values = EW_NEW(host, float, (model->count * bins.stride));
    for (int64_t cell = 0; from->values && cell < model->count * bins.stride; cell++)
        from->values[cell] = 1;
    for (int64_t k = 0; from->values && k < model->count; k++)
        multiply_by_term(&data, &model->terms[k], from->values + k * bins.stride);
    host->release(host, columns);
    host->release(host, bins.columns);
    return from->values ? EW_OK : EW_FAILED;
}

static ew_status fit(const ew_host *host, const void *settings, const ew_rows *rows, uint64_t seed,
                     void **state) {
    hinges *model;
    EW_TRY(new_hinges(host, rows->schema, &model));
    EW_TRY(ew_scaling_fit(host, rows, &model->scaling));
    training from = {model, rows->count, EW_NEW(host, float, (rows->count * model->width)),
                     .outcomes = EW_NEW(host, double, ew_padded(rows->count)),
                     .roots = EW_NEW(host, float, ew_padded(rows->count))};
    if (!from.rows || !from.outcomes || !from.roots)
        return EW_FAILED;
    const double scale = ew_weight_scale(rows->weights, rows->count);
    for (int64_t i = 0; i < rows->count; i++) {
        const ew_rows one = ew_rows_slice(rows, i, 1);
        float *row = from.rows + i * model->width;
        ew_scale_covariates(model->scaling, one.covariates, 1, row);
        ew_dummy_code(rows->schema, one.treatments, row + model->features);
        from.outcomes[i] = ew_scale_outcome(model->scaling, one.outcomes[0]);
        from.roots[i] = one.weights ? (float)sqrt(scale * one.weights[0]) : 1;
    }
    EW_TRY(learn_indices(host, &from));
    EW_TRY(choose_terms(host, &from, settings, seed));

    /* The terms are chosen by least squares, for a binary outcome too. */
    const int logistic = rows->schema->outcome_kind == EW_OUTCOME_BINARY;
    ew_regression fitted;
    EW_TRY(regress(host,
                   (ew_regression_problem){rows->count, model->count, logistic, .row = term_row,
                                           .context = &from},
                   logistic ? 0.02 : 1e-3, &fitted));
    model->coefficients = fitted.coefficients;
    model->noise = fitted.noise;
    host->release(host, from.rows);
    host->release(host, from.outcomes);
    host->release(host, from.roots);
    host->release(host, from.values);
    *state = model;
    return EW_OK;
}

/* Products run wild beyond the training rows, so each column and the answer stay in their range. */
static ew_status predict(const ew_host *host, const void *state, const ew_query *query,
                         const ew_draws *draws) {
    const hinges *model = state;
    const int binary = model->schema->outcome_kind == EW_OUTCOME_BINARY;
    const int64_t width = model->width;
    float *row = EW_NEW(host, float, width);
    if (!row)
        return EW_FAILED;
    for (int64_t cell = 0; cell < query->rows->count * query->asked; cell++) {
        if (cell % query->asked == 0) {
            ew_scale_covariates(model->scaling,
                                query->rows->covariates + cell / query->asked * model->features, 1,
                                row);
            fill_indices(model, row);
            for (int64_t j = 0; j < width; j++)
                row[j] = fminf(fmaxf(row[j], model->low[j]), model->high[j]);
        }
        ew_dummy_code(model->schema, query->treatments + cell * ew_treatment_width(model->schema),
                      row + model->features);
        double sum = 0;
        for (int64_t k = 0; k < model->count; k++)
            sum += model->coefficients[k] * term_value(&model->terms[k], row);
        draws->mean[cell] =
            binary ? ew_expit(sum) : fmin(fmax(sum, model->low[width]), model->high[width]);
        draws->noise[cell] = model->noise;
    }
    ew_unscale_draws(model->scaling, query, draws);
    return EW_OK;
}

enum { TERM_WORDS = sizeof(term) / sizeof(int32_t) };

static int64_t column_numbers(const hinges *model) {
    return INDEX_COUNT * model->features + 2 * (model->width + 1);
}

static ew_status save(const ew_host *host, const void *state, const ew_archive *archive) {
    (void)host;
    const hinges *model = state;
    EW_TRY(ew_scaling_save(model->scaling, archive));
    EW_TRY(archive->write(archive, "columns", EW_F32, column_numbers(model), model->slopes));
    EW_TRY(archive->write(archive, "terms", EW_I32, model->count * TERM_WORDS, model->terms));
    EW_TRY(archive->write(archive, "coefficients", EW_F64, model->count, model->coefficients));
    return archive->write(archive, "noise", EW_F64, 1, &model->noise);
}

static int is_sound(const hinges *model) {
    for (const term *own = model->terms; own < model->terms + model->count; own++) {
        if (own->count < 0 || own->count > MOST_FACTORS)
            return 0;
        for (int32_t place = 0; place < own->count; place++)
            if (own->factors[place].column < 0 || own->factors[place].column >= model->width)
                return 0;
    }
    return 1;
}

static ew_status load(const ew_host *host, const void *settings, const ew_schema *schema,
                      const ew_archive *archive, void **state) {
    (void)settings;
    hinges *model;
    EW_TRY(new_hinges(host, schema, &model));
    EW_TRY(ew_scaling_load(host, schema, archive, &model->scaling));
    model->count = archive->count(archive, "coefficients");
    if (model->count < 1 || model->count > 1 + model->dummies + MOST_CHOSEN)
        return ew_refuse_damaged(host, "hinges model");
    EW_TRY(archive->read(archive, "columns", EW_F32, column_numbers(model), model->slopes));
    EW_TRY(archive->read(archive, "terms", EW_I32, model->count * TERM_WORDS, model->terms));
    EW_TRY(archive->read(archive, "coefficients", EW_F64, model->count, model->coefficients));
    EW_TRY(archive->read(archive, "noise", EW_F64, 1, &model->noise));
    if (!is_sound(model))
        return ew_refuse_damaged(host, "hinges model");
    *state = model;
    return EW_OK;
}

static const ew_model vtable = {
    .size = sizeof(ew_model),
    .abilities = EW_MODEL_TWO_ARMS | EW_MODEL_MANY_ARMS | EW_MODEL_BUNDLES | EW_MODEL_NO_TREATMENT |
                 EW_MODEL_CONTINUOUS_OUTCOME | EW_MODEL_BINARY_OUTCOME | EW_MODEL_WEIGHTS,
    .fit = fit,
    .predict = predict,
    .save = save,
    .load = load,
};

EW_PLUGIN(.kind = EW_KIND_MODEL, .name = "hinges",
          .summary = "A few products of lines, hinges and steps; finds rules, without draws",
          .vtable = &vtable, EW_OPTIONS(search_settings, options))
