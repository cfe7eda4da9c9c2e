/* The balancing neural network (not a Bayesian one): Johansson, Shalit and Sontag (2016), "Learning
 * representations for counterfactual inference". One head reads the representation with the
 * treatment beside it. The penalty is the discrepancy of linear hypotheses, in closed form:
 *
 *     v           = p mean(treated) - (1 - p) mean(controls),  p the treated share
 *     discrepancy = |p - 1/2| + sqrt((p - 1/2)^2 + |v|^2)
 *     loss        = -log p(y | head(representation(x), t)) + balance discrepancy */
#include <elsewise/sdk/effect.h>

#include <math.h>

typedef struct {
    ew_effect_settings effect;
    double balance;
} bnn_settings;

static const ew_option options[] = {
    EW_EFFECT_OPTIONS((32, 25), (2, 2), (32, 25), (by_arm, constant)),
    EW_SEARCH_OPTION,
    {"balance", EW_REAL(bnn_settings, balance), EW_TUNED_AND_PAPER(0.1, 1), .high = 1e6,
     .help = "Weight of the discrepancy between the arms' representations"},
};

typedef struct {
    ew_effect_network effect;
    const ew_branches *representation;
} bnn;

static ew_status build(const ew_host *host, ew_effect_network *effect) {
    bnn *self = (bnn *)effect;
    self->representation =
        ew_branches_new(host, effect, EW_COVARIATES, effect->settings->depth, 0, EW_SHARE_TRUNK);
    if (!self->representation)
        return EW_FAILED;
    return ew_outcome_branches(host, effect, effect->settings->width + 1, 0, EW_SHARE_EVERYTHING);
}

/* Without its first term, which is constant. */
static const ew_tensor *discrepancy(const bnn *self, const ew_batch *batch,
                                    const ew_tensor *representation) {
    const double treated_share = ew_arm_share(&self->effect, 1);
    const double smoothing = 1e-8; /* a root has no gradient at 0 */
    const ew_tensor *signs = ew_affine(batch->treatments, 2, -1);
    const ew_tensor *gap = ew_column_means(ew_multiply(representation, signs));
    return ew_sqrt(
        ew_affine(ew_row_sums(ew_square(gap)), 1, pow(treated_share - 0.5, 2) + smoothing));
}

static const ew_tensor *loss(const void *state, const ew_batch *batch) {
    const bnn *self = state;
    const bnn_settings *settings = (const bnn_settings *)self->effect.settings;
    const ew_tensor *representation = ew_trunk(self->representation, 0, batch->covariates);
    const ew_tensor *nll =
        ew_factual_pass(&self->effect, batch, ew_concat(representation, batch->treatments)).nll;
    if (!batch->training)
        return nll;
    return ew_add_term(nll, settings->balance, discrepancy(self, batch, representation));
}

static void inputs(const ew_effect_network *effect, const ew_batch *batch,
                   const ew_tensor **of_arm) {
    const bnn *self = (const bnn *)effect;
    const ew_tensor *representation = ew_trunk(self->representation, 0, batch->covariates);
    for (int64_t arm = 0; arm < 2; arm++)
        of_arm[arm] = ew_concat(representation, ew_filled(batch->tape, batch->count, 1, arm));
}

static const ew_effect_design design = {
    .size = sizeof design,
    .name = "bnn",
    .state_size = sizeof(bnn),
    .build = build,
    .loss = loss,
    .inputs = inputs,
};

EW_EFFECT_MODEL(design, EW_MODEL_TWO_ARMS | EW_ANY_OUTCOME);

EW_PLUGIN(.kind = EW_KIND_MODEL, .name = "bnn",
          .summary = "The balancing network: one head on a balanced representation; no intervals",
          .vtable = &model, EW_OPTIONS(bnn_settings, options))
