/* The deconfounder (Wang and Blei, JASA 2019), with a variational autoencoder as its factor model:
 *
 *     z ~ N(0, I)      t_k ~ Bernoulli(g_k(z))      y ~ N(f(E[z | t], t), noise^2)
 *
 * The factor model is fitted first, on the treatments alone. Its posterior mean is a person's
 * substitute confounder, so there is no answer for a person without a factual treatment. */
#include "method.h"

typedef struct {
    ew_latent_settings shared;
    int32_t with_covariates;
} settings;

static const ew_option options[] = {
    EW_BASELINE_OPTIONS,
    EW_LATENT_OPTION(10, "Dimensions of the substitute confounder"),
    {"with_covariates", EW_SWITCH(settings, with_covariates), .fallback = "off",
     .help = "Give the outcome's network the covariates as well: Deconfounder(+)"},
};

enum { OUTCOME_PART, FACTOR_PART };

typedef struct {
    ew_latent_model base;
    int64_t features; /* that the outcome's network reads: all or none */
    const ew_layers *encoder, *treatment_decoder, *outcome;
} deconfounder;

static ew_status build(const ew_host *host, void *state) {
    deconfounder *model = state;
    const ew_latent_model *base = &model->base;
    const int64_t t = base->flags, z = base->latent;
    model->features = ((const settings *)base->settings)->with_covariates ? base->features : 0;
    model->encoder = ew_latent_network(host, base, t, 2 * z, FACTOR_PART);
    model->treatment_decoder = ew_latent_network(host, base, z, t, FACTOR_PART);
    model->outcome = ew_latent_network(host, base, z + t + model->features, 1, OUTCOME_PART);
    return EW_OK;
}

static ew_belief encode(const deconfounder *model, const ew_batch *batch) {
    return ew_diagonal_belief(ew_apply(model->encoder, batch->treatments));
}

static const ew_tensor *factor_loss(const void *state, const ew_batch *batch) {
    const deconfounder *model = state;
    const ew_belief q = encode(model, batch);
    const ew_tensor *logits =
        ew_apply(model->treatment_decoder, ew_reparameterise(q.mean, q.log_sd));
    return ew_add(ew_bernoulli_nll(batch->treatments, logits), ew_kl_standard(q.mean, q.log_sd));
}

static ew_latent_points substitute(const ew_latent_query *query, int64_t count) {
    return (ew_latent_points){.values = ew_repeat(encode(query->model, &query->batch).mean, count)};
}

static const ew_tensor *decode(const ew_latent_query *query, const ew_tensor *points, int64_t count,
                               const ew_tensor *treatments) {
    const deconfounder *model = query->model;
    const ew_tensor *observed =
        ew_concat(treatments, ew_columns(query->batch.covariates, 0, model->features));
    return ew_apply_joined(model->outcome, points, observed, count);
}

static const ew_tensor *outcome_loss(const void *state, const ew_batch *batch) {
    const ew_latent_query query = {state, .batch = *batch};
    const ew_tensor *decoded = decode(&query, substitute(&query, 1).values, 1, batch->treatments);
    return ew_outcome_nll(state, batch->tape, batch->outcomes, decoded);
}

static const ew_latent_method method = {.name = "deconfounder",
                                        .state_size = sizeof(deconfounder),
                                        .certain = 1,
                                        .build = build,
                                        .sample = substitute,
                                        .decode = decode};

static ew_status fit(const ew_host *host, const void *given, const ew_rows *rows, uint64_t seed,
                     void **state) {
    EW_TRY(ew_latent_start(host, &method, given, rows, seed, state));
    const ew_training factors = ew_latent_half(*state, factor_loss, seed, FACTOR_PART);
    EW_TRY(ew_train(host, &factors, rows, NULL));
    const ew_training outcome = ew_latent_half(*state, outcome_loss, seed, OUTCOME_PART);
    return ew_train(host, &outcome, rows, NULL);
}

EW_LATENT_VTABLE(vtable, method, fit, EW_MODEL_FACTUAL | EW_MODEL_NEEDS_FACTUAL);

EW_PLUGIN(.kind = EW_KIND_MODEL, .name = "deconfounder",
          .summary = "Regression on a substitute confounder found from each person's treatments",
          .vtable = &vtable, EW_OPTIONS(settings, options), .extension = ew_latent_extension)
