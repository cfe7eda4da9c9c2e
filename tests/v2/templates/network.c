/* A network with a head for each arm, as in TARNet (Shalit, Johansson and Sontag 2017), and one
 * term of its own:
 *
 *     loss = -log p(y | head_t(trunk(x))) + activity |trunk(x)|^2
 *
 * The SDK scales the rows, trains, gives draws and saves. For a network of another shape, use
 * <elsewise/sdk/nn.h> directly. pipeline.yaml says how to build and run this one. */
#include <elsewise/sdk/effect.h>

typedef struct {
    ew_effect_settings effect; /* it must come first */
    double activity;
} network_settings;

static const ew_option options[] = {
    /* The trunk's width and depth, a head's width and the noise, as (tuned, paper) defaults. */
    EW_EFFECT_OPTIONS((32, 200), (3, 3), (16, 100), (by_arm, by_row)),
    EW_BAYESIAN_OPTIONS,
    {"activity", EW_REAL(network_settings, activity), .fallback = "0", .high = 1e6,
     .help = "Weight of the representation's squared length"},
};

/* Adds the layers, both for a fit and for a saved model. To keep further layers, make a struct that
 * starts with an ew_effect_network, and give its size as `state_size`. */
static ew_status build(const ew_host *host, ew_effect_network *self) {
    return ew_outcome_branches(host, self, EW_COVARIATES, self->settings->depth, EW_SHARE_TRUNK);
}

/* No line needs a check: an operator that fails gives NULL, which the others pass on. */
static const ew_tensor *loss(const void *state, const ew_batch *batch) {
    const ew_effect_network *self = state;
    const network_settings *settings = (const network_settings *)self->settings;
    const ew_factual pass = ew_factual_pass(self, batch, batch->covariates);
    if (!batch->training) /* validation judges the outcome alone */
        return pass.nll;
    return ew_add_term(pass.nll, settings->activity, ew_row_sums(ew_square(pass.representation)));
}

static const ew_effect_design design = {
    .size = sizeof design,
    .name = "network",
    .state_size = sizeof(ew_effect_network),
    .build = build,
    .loss = loss,
};

EW_EFFECT_MODEL(design, EW_ANY_ARMS | EW_ANY_OUTCOME | EW_MODEL_DRAWS);

EW_PLUGIN(.kind = EW_KIND_MODEL, .name = "network",
          .summary = "A small network with a head for each arm", .vtable = &model,
          EW_OPTIONS(network_settings, options))
