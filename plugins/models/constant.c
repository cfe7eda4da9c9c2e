/* One effect for everyone: the treatment's coefficient in a linear regression that adjusts for the
 * covariates. A model of individual effects has to beat this to be worth believing. */
#include <elsewise/sdk/linear.h>

#include <math.h>

/* Linear for a binary outcome too, since a constant odds ratio is not a constant effect. */
static const ew_linear_shape shape = {.form = EW_LINEAR_ADDITIVE, .penalty = 1};

static ew_status fit(const ew_host *host, const void *settings, const ew_rows *rows, uint64_t seed,
                     void **state) {
    (void)settings;
    (void)seed;
    return ew_linear_fit(host, shape, rows, state);
}

/* Moves a unit's probabilities into [0, 1] together, which keeps their differences. */
static void shift_into_range(double *mean, int64_t asked, int64_t stride) {
    double lowest = INFINITY, highest = -INFINITY;
    for (int64_t a = 0; a < asked; a++) {
        lowest = fmin(lowest, mean[a * stride]);
        highest = fmax(highest, mean[a * stride]);
    }
    const double shift = lowest < 0 ? -lowest : highest > 1 ? 1 - highest : 0;
    for (int64_t a = 0; a < asked; a++)
        mean[a * stride] = fmin(fmax(mean[a * stride] + shift, 0), 1);
}

static ew_status predict(const ew_host *host, const void *state, const ew_query *query,
                         const ew_draws *draws) {
    EW_TRY(ew_linear_predict(host, state, query, draws));
    if (query->rows->schema->outcome_kind != EW_OUTCOME_BINARY)
        return EW_OK;
    for (int64_t i = 0; i < query->rows->count; i++)
        for (int64_t j = 0; j < query->draws; j++)
            shift_into_range(draws->mean + ew_draw_index(query, i, 0) + j, query->asked,
                             query->draws);
    return EW_OK;
}

static ew_status load(const ew_host *host, const void *settings, const ew_schema *schema,
                      const ew_archive *archive, void **state) {
    (void)settings;
    return ew_linear_load(host, shape, schema, archive, state);
}

static const ew_model model = {
    .size = sizeof model,
    .abilities = EW_MODEL_TWO_ARMS | EW_MODEL_MANY_ARMS | EW_MODEL_BUNDLES |
                 EW_MODEL_CONTINUOUS_OUTCOME | EW_MODEL_BINARY_OUTCOME | EW_MODEL_DRAWS |
                 EW_MODEL_WEIGHTS | EW_MODEL_CLUSTERS,
    .fit = fit,
    .predict = predict,
    .save = ew_linear_save,
    .load = load,
};

EW_PLUGIN(.kind = EW_KIND_MODEL, .name = "constant",
          .summary = "One effect for everyone, adjusted linearly for the covariates",
          .vtable = &model)
