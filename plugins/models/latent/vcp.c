/* Vanilla counterfactual prediction (Zou et al., 2023): a network from covariates and treatments to
 * the outcome, trained on rows that are reweighted to make the two independent.
 *
 * The weights are permutation weights (Arbour, Dimmery and Sondhi, ICML 2021). A classifier tells
 * real pairs (x, t) from pairs whose treatments were shuffled across rows, and its odds on a
 * shuffle estimate p(x) p(t) / p(x, t). */
#include "method.h"

#include <math.h>

typedef struct {
    ew_latent_settings shared;
    double most_weight;
} settings;

static const ew_option options[] = {
    EW_BASELINE_OPTIONS,
    {"most_weight", EW_REAL(settings, most_weight), .fallback = "10", .low = 1, .high = 1e9,
     .help = "Weights are clipped at this many times their mean"},
};

enum { OUTCOME_PART, CLASSIFIER_PART };

/* A classifier that has learned the training rows by heart gives no ratio, so it always stops
 * early. */
static const double classifier_validation = 0.2;

typedef struct {
    ew_latent_model base;
    const ew_layers *classifier, *outcome;
    double *weights; /* of the training rows, during the fit */
} vcp;

static ew_status build(const ew_host *host, void *state) {
    vcp *model = state;
    const int64_t inputs = model->base.features + model->base.flags;
    model->classifier = ew_latent_network(host, &model->base, inputs, 1, CLASSIFIER_PART);
    model->outcome = ew_latent_network(host, &model->base, inputs, 1, OUTCOME_PART);
    return EW_OK;
}

static const ew_tensor *shuffle_logits(const vcp *model, const ew_batch *batch,
                                       const ew_tensor *treatments) {
    return ew_apply(model->classifier, ew_concat(batch->covariates, treatments));
}

static const ew_tensor *classifier_loss(const void *state, const ew_batch *batch) {
    const ew_tensor *real = shuffle_logits(state, batch, batch->treatments);
    const ew_tensor *shuffled = shuffle_logits(state, batch, ew_shuffle_rows(batch->treatments));
    return ew_add(ew_softplus(real), ew_softplus(ew_affine(shuffled, -1, 0)));
}

static const ew_tensor *odds(const void *state, const ew_batch *batch) {
    return ew_exp(ew_clamp(shuffle_logits(state, batch, batch->treatments), -30, 30));
}

/* Scales the weights to a mean of 1, then clips them. */
static void normalise(double *weights, int64_t count, double most) {
    double mean = 0;
    for (int64_t i = 0; i < count; i++)
        mean += weights[i] / count;
    for (int64_t i = 0; i < count; i++)
        weights[i] = fmin(weights[i] / mean, most);
}

static const ew_tensor *decode(const ew_latent_query *query, const ew_tensor *points, int64_t count,
                               const ew_tensor *treatments) {
    (void)points;
    const vcp *model = query->model;
    return ew_repeat(ew_apply(model->outcome, ew_concat(query->batch.covariates, treatments)),
                     count);
}

static const ew_tensor *outcome_loss(const void *state, const ew_batch *batch) {
    const vcp *model = state;
    float *weights = ew_scratch(batch->tape, batch->count, sizeof *weights);
    for (int64_t i = 0; weights && i < batch->count; i++)
        weights[i] = (float)model->weights[batch->indices[i]];
    const ew_tensor *decoded =
        decode(&(ew_latent_query){model, .batch = *batch}, NULL, 1, batch->treatments);
    return ew_multiply(ew_constant(batch->tape, batch->count, 1, weights),
                       ew_outcome_nll(&model->base, batch->tape, batch->outcomes, decoded));
}

static const ew_latent_method method = {
    .name = "vcp", .state_size = sizeof(vcp), .build = build, .decode = decode};

static ew_status fit(const ew_host *host, const void *given, const ew_rows *rows, uint64_t seed,
                     void **state) {
    EW_TRY(ew_latent_start(host, &method, given, rows, seed, state));
    vcp *model = *state;
    ew_training training = ew_latent_half(*state, classifier_loss, seed, CLASSIFIER_PART);
    if (training.settings.validation == 0)
        training.settings.validation = classifier_validation;
    EW_TRY(ew_train(host, &training, rows, NULL));

    model->weights = EW_NEW(host, double, rows->count);
    if (!model->weights)
        return EW_FAILED;
    EW_TRY(ew_latent_evaluate(host, *state, odds, rows, seed, model->weights));
    normalise(model->weights, rows->count, ((const settings *)given)->most_weight);
    normalise(model->weights, rows->count, INFINITY);

    training = ew_latent_half(*state, outcome_loss, seed, OUTCOME_PART);
    EW_TRY(ew_train(host, &training, rows, NULL));
    host->release(host, model->weights);
    model->weights = NULL;
    return EW_OK;
}

EW_LATENT_VTABLE(vtable, method, fit, 0);

EW_PLUGIN(.kind = EW_KIND_MODEL, .name = "vcp",
          .summary = "A network on covariates and treatments, with density-ratio weights",
          .vtable = &vtable, EW_OPTIONS(settings, options))
