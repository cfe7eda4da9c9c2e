/* The outcome's distribution. A head's first output is a Bernoulli logit, or a Gaussian mean in
 * units of its arm's spread. The Gaussian's scale is a second output, or a free parameter. */
#include "effect/network.h"

/* Keeps the likelihood bounded when an outcome can be fitted exactly. */
static const double least_scale = 1e-3;

const ew_tensor *ew_positive(const ew_tensor *free) {
    return ew_affine(ew_softplus(free), 1, least_scale);
}

const ew_tensor *ew_add_term(const ew_tensor *loss, double weight, const ew_tensor *term) {
    return ew_add(loss, ew_affine(term, weight, 0));
}

const ew_tensor *ew_arm_noise(const ew_effect_network *self, ew_tape *tape, int64_t arm,
                              const ew_tensor *outputs) {
    if (!self->fitted->noise)
        return ew_positive(ew_columns(outputs, 1, 1));
    const int64_t column = self->settings->noise == EW_NOISE_BY_ARM ? arm : 0;
    return ew_positive(ew_columns(ew_parameter_row(tape, self->fitted->noise), column, 1));
}

/* Gives each row its arm's entry of `values`, which is 1 x arms. */
static const ew_tensor *by_arm(const ew_batch *batch, const ew_tensor *values) {
    int64_t *arms = ew_scratch(batch->tape, batch->count, sizeof *arms);
    if (!arms)
        return NULL;
    for (int64_t row = 0; row < batch->count; row++)
        arms[row] = batch->arms[row];
    return ew_gather(ew_reshape(values, ew_column_count(values), 1), arms, batch->count);
}

const ew_tensor *ew_outcome_means(const ew_effect_network *self, const ew_tensor *outputs) {
    if (self->schema->outcome_kind == EW_OUTCOME_BINARY)
        return ew_sigmoid(outputs);
    ew_tape *tape = ew_tape_of(outputs);
    const int64_t arms = self->schema->treatment_count;
    return ew_add(ew_multiply(outputs, ew_constant(tape, 1, arms, self->fitted->arm_spread)),
                  ew_constant(tape, 1, arms, self->fitted->arm_centre));
}

ew_factual ew_score_outputs(const ew_effect_network *self, const ew_batch *batch,
                            const ew_tensor *outputs) {
    if (self->schema->outcome_kind == EW_OUTCOME_BINARY)
        return (ew_factual){.mean = ew_sigmoid(outputs),
                            .nll = ew_bernoulli_nll(batch->outcomes, outputs)};

    ew_tape *tape = batch->tape;
    const ew_tensor *mean = ew_columns(outputs, 0, 1), *noise;
    if (self->settings->noise == EW_NOISE_BY_ARM) {
        const int64_t arms = self->outcome->arms;
        const ew_tensor *spread = ew_constant(tape, 1, arms, self->fitted->arm_spread);
        mean = ew_add(by_arm(batch, ew_constant(tape, 1, arms, self->fitted->arm_centre)),
                      ew_multiply(by_arm(batch, spread), mean));
        noise = ew_multiply(spread, ew_positive(ew_parameter_row(tape, self->fitted->noise)));
        noise = by_arm(batch, noise);
    } else {
        noise = ew_arm_noise(self, tape, 0, outputs);
    }
    return (ew_factual){.mean = mean, .nll = ew_gaussian_nll(batch->outcomes, mean, ew_ln(noise))};
}

ew_factual ew_factual_pass(const ew_effect_network *self, const ew_batch *batch,
                           const ew_tensor *input) {
    const ew_tensor *representation = ew_trunk_by_arm(self->outcome, batch, input);
    ew_factual pass =
        ew_score_outputs(self, batch, ew_head_by_arm(self->outcome, batch, representation));
    pass.representation = representation;
    return pass;
}

const ew_tensor *ew_factual_loss(const void *model, const ew_batch *batch) {
    return ew_factual_pass(model, batch, batch->covariates).nll;
}
