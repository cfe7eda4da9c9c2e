/* A deep structural causal model (Pawlowski, Castro and Glocker, NeurIPS 2020) for the outcome, in
 * their amortised, explicit form, as Zou et al. (2023) use it:
 *
 *     u ~ N(0, I)      y ~ N(f(u, x, t), noise^2)      with an encoder q(u | x, t, y)
 *
 * A known person's u is abducted by the encoder, and a new person's is drawn from the prior. Since
 * u is independent of t, the model takes no account of hidden confounding. */
#include "method.h"

static const ew_option options[] = {
    EW_BASELINE_OPTIONS,
    EW_LATENT_OPTION(10, "Dimensions of the exogenous noise"),
};

typedef struct {
    ew_latent_model base;
    const ew_layers *encoder, *decoder;
} dscm;

static ew_status build(const ew_host *host, void *state) {
    dscm *model = state;
    const ew_latent_model *base = &model->base;
    const int64_t parents = base->features + base->flags;
    model->encoder = ew_latent_network(host, base, parents + 1, 2 * base->latent, 0);
    model->decoder = ew_latent_network(host, base, base->latent + parents, 1, 0);
    return EW_OK;
}

static ew_belief abduct(const dscm *model, const ew_batch *batch) {
    return ew_diagonal_belief(ew_apply(model->encoder, ew_factual_columns(&model->base, batch)));
}

static const ew_tensor *decode(const ew_latent_query *query, const ew_tensor *points, int64_t count,
                               const ew_tensor *treatments) {
    const dscm *model = query->model;
    const ew_tensor *parents = ew_concat(query->batch.covariates, treatments);
    return ew_apply_joined(model->decoder, points, parents, count);
}

static const ew_tensor *loss(const void *state, const ew_batch *batch) {
    const dscm *model = state;
    const ew_belief q = abduct(model, batch);
    const ew_tensor *decoded = decode(&(ew_latent_query){model, .batch = *batch},
                                      ew_reparameterise(q.mean, q.log_sd), 1, batch->treatments);
    return ew_add(ew_outcome_nll(&model->base, batch->tape, batch->outcomes, decoded),
                  ew_kl_standard(q.mean, q.log_sd));
}

static ew_latent_points sample(const ew_latent_query *query, int64_t count) {
    const dscm *model = query->model;
    const ew_batch *batch = &query->batch;
    if (!batch->outcomes)
        return (ew_latent_points){
            .values = ew_paired_normal(batch->tape, batch->count, count, model->base.latent)};
    const ew_belief q = abduct(model, batch);
    return (ew_latent_points){.values = ew_belief_sample(&q, count)};
}

static const ew_latent_method method = {
    .name = "dscm", .state_size = sizeof(dscm), .build = build, .sample = sample, .decode = decode};

static ew_status fit(const ew_host *host, const void *settings, const ew_rows *rows, uint64_t seed,
                     void **state) {
    return ew_latent_fit(host, &method, loss, settings, rows, seed, state);
}

EW_LATENT_VTABLE(vtable, method, fit, EW_MODEL_DRAWS | EW_MODEL_FACTUAL);

EW_PLUGIN(.kind = EW_KIND_MODEL, .name = "dscm",
          .summary = "A deep structural causal model that abducts each person's outcome noise",
          .vtable = &vtable, EW_OPTIONS(ew_latent_settings, options),
          .extension = ew_latent_extension)
