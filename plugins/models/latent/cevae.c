/* The causal effect variational autoencoder (Louizos et al., NeurIPS 2017), as Zou et al. (2023)
 * extend it to bundles. The covariates are proxies that the confounders generate:
 *
 *     z ~ N(0, I)      x ~ p(x | z)      t ~ p(t | z)      y ~ p(y | z, t)
 *
 * The encoder is q(z | x, t, y). For a new person, t and y are first drawn from the auxiliary
 * networks q(t | x) and q(y | x, t), whose likelihoods are added to the ELBO. */
#include "method.h"

static const ew_option options[] = {
    EW_BASELINE_OPTIONS,
    EW_LATENT_OPTION(10, "Latent confounders"),
};

/* In standard deviations of a covariate. Without it a constant column's likelihood has no bound. */
static const double least_proxy_noise = 0.05;

typedef struct {
    ew_latent_model base;
    const ew_layers *encoder, *proxy_decoder, *treatment_decoder, *outcome_decoder;
    const ew_layers *guess_treatment, *guess_outcome, *proxy_log_noise;
    int64_t *columns; /* the features that are numbers, then those that are 0 or 1 */
    int64_t numbers;
} cevae;

static ew_status build(const ew_host *host, void *state) {
    cevae *model = state;
    const ew_latent_model *base = &model->base;
    const int64_t x = base->features, t = base->flags, z = base->latent;
    model->columns = EW_NEW(host, int64_t, x);
    if (!model->columns)
        return EW_FAILED;
    for (int64_t j = 0, last = x; j < x; j++) {
        const int number = ew_feature_at(base->schema, j)->kind == EW_FEATURE_NUMBER;
        model->columns[number ? model->numbers++ : --last] = j;
    }
    model->encoder = ew_latent_network(host, base, x + t + 1, 2 * z, 0);
    model->proxy_decoder = ew_latent_network(host, base, z, x, 0);
    model->treatment_decoder = ew_latent_network(host, base, z, t, 0);
    model->outcome_decoder = ew_latent_network(host, base, z + t, 1, 0);
    model->guess_treatment = ew_latent_network(host, base, x, t, 0);
    model->guess_outcome = ew_latent_network(host, base, x + t, 2, 0);
    model->proxy_log_noise = ew_parameters(host, base->network, model->numbers, 0, 0);
    return EW_OK;
}

static const ew_tensor *proxy_nll(const cevae *model, const ew_batch *batch, const ew_tensor *z) {
    const int64_t numbers = model->numbers, flags = model->base.features - numbers;
    const ew_tensor *x = ew_pick_columns(batch->covariates, model->columns, numbers + flags);
    const ew_tensor *decoded = ew_apply(model->proxy_decoder, z);
    const ew_tensor *noise = ew_affine(
        ew_exp(ew_parameter_row(batch->tape, model->proxy_log_noise)), 1, least_proxy_noise);
    return ew_add(
        ew_gaussian_nll(ew_columns(x, 0, numbers), ew_columns(decoded, 0, numbers), ew_ln(noise)),
        ew_bernoulli_nll(ew_columns(x, numbers, flags), ew_columns(decoded, numbers, flags)));
}

/* For a binary outcome, the mean is a logit. */
static ew_belief guess_outcome(const cevae *model, const ew_tensor *covariates,
                               const ew_tensor *treatments) {
    return ew_diagonal_belief(ew_apply(model->guess_outcome, ew_concat(covariates, treatments)));
}

static const ew_tensor *auxiliary_nll(const cevae *model, const ew_batch *batch) {
    const ew_tensor *x = batch->covariates, *t = batch->treatments, *y = batch->outcomes;
    const ew_belief guess = guess_outcome(model, x, t);
    return ew_add(ew_bernoulli_nll(t, ew_apply(model->guess_treatment, x)),
                  model->base.binary ? ew_bernoulli_nll(y, guess.mean)
                                     : ew_gaussian_nll(y, guess.mean, guess.log_sd));
}

static const ew_tensor *loss(const void *state, const ew_batch *batch) {
    const cevae *model = state;
    const ew_belief q =
        ew_diagonal_belief(ew_apply(model->encoder, ew_factual_columns(&model->base, batch)));
    const ew_tensor *z = ew_reparameterise(q.mean, q.log_sd), *t = batch->treatments;
    const ew_tensor *decoded = ew_apply(model->outcome_decoder, ew_concat(z, t));
    const ew_tensor *sum = ew_kl_standard(q.mean, q.log_sd);
    sum = ew_add(sum, proxy_nll(model, batch, z));
    sum = ew_add(sum, ew_bernoulli_nll(t, ew_apply(model->treatment_decoder, z)));
    sum = ew_add(sum, ew_outcome_nll(&model->base, batch->tape, batch->outcomes, decoded));
    return ew_add(sum, auxiliary_nll(model, batch));
}

/* `count` made-up factual observations for each new person. */
static const ew_tensor *imagine(const cevae *model, const ew_batch *batch, int64_t count) {
    const ew_tensor *logits = ew_repeat(ew_apply(model->guess_treatment, batch->covariates), count);
    const ew_tensor *treatments = ew_draw_flags(
        logits, ew_paired_normal(batch->tape, batch->count, count, model->base.flags));
    const ew_tensor *covariates = ew_repeat(batch->covariates, count);
    const ew_belief guess = guess_outcome(model, covariates, treatments);
    const ew_tensor *normals = ew_paired_normal(batch->tape, batch->count, count, 1);
    const ew_tensor *outcomes =
        model->base.binary ? ew_draw_flags(guess.mean, normals) : ew_unwhiten(&guess, normals);
    return ew_encoder_inputs(&model->base, covariates, treatments, outcomes);
}

static ew_latent_points sample(const ew_latent_query *query, int64_t count) {
    const cevae *model = query->model;
    const ew_batch *batch = &query->batch;
    const ew_belief q = ew_diagonal_belief(
        ew_apply(model->encoder, batch->outcomes ? ew_factual_columns(&model->base, batch)
                                                 : imagine(model, batch, count)));
    return (ew_latent_points){.values =
                                  ew_unwhiten(&q, ew_paired_normal(batch->tape, batch->count, count,
                                                                   model->base.latent))};
}

static const ew_tensor *decode(const ew_latent_query *query, const ew_tensor *points, int64_t count,
                               const ew_tensor *treatments) {
    const cevae *model = query->model;
    return ew_apply_joined(model->outcome_decoder, points, treatments, count);
}

static const ew_latent_method method = {.name = "cevae",
                                        .state_size = sizeof(cevae),
                                        .build = build,
                                        .sample = sample,
                                        .decode = decode};

static ew_status fit(const ew_host *host, const void *settings, const ew_rows *rows, uint64_t seed,
                     void **state) {
    return ew_latent_fit(host, &method, loss, settings, rows, seed, state);
}

EW_LATENT_VTABLE(vtable, method, fit, EW_MODEL_DRAWS | EW_MODEL_FACTUAL);

EW_PLUGIN(.kind = EW_KIND_MODEL, .name = "cevae",
          .summary = "A variational autoencoder whose confounders generate the covariates too",
          .vtable = &vtable, EW_OPTIONS(ew_latent_settings, options),
          .extension = ew_latent_extension)
