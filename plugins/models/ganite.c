/* GANITE: Yoon, Jordon and van der Schaar (2018), "GANITE: estimation of individualized treatment
 * effects using generative adversarial nets". Two games are played in turn.
 *
 * 1. A generator G(x, t, y, z) fills in each row's missing outcomes, and a discriminator guesses
 *    which outcome of the completed row is the real one.
 *        G's loss = log D(t | x, completed) + fidelity (G_t - y)^2
 * 2. An inference network I(x, z) learns to imitate the completed rows from covariates alone, and a
 *    second discriminator tells its rows from theirs.
 *        I's loss = -log D'(real | x, I) + imitation |I - completed|^2
 *
 * A prediction is the mean of I over z. Its spread is not a posterior, so there are no draws. */
#include <elsewise/sdk/effect.h>

typedef struct {
    ew_effect_settings effect;
    int64_t generator_epochs;
    double fidelity, imitation;
} ganite_settings;

static const ew_option options[] = {
    EW_EFFECT_OPTIONS((32, 25), (2, 3), (16, 25), (by_arm, constant)),
    {"generator_epochs", EW_INTEGER(ganite_settings, generator_epochs), .fallback = "200", .low = 1,
     .high = 1e6, .help = "Length of the first game, if epochs and steps allow"},
    {"fidelity", EW_REAL(ganite_settings, fidelity), .fallback = "2", .high = 1e6,
     .help = "Weight of the generator's error on the real outcome (alpha)"},
    {"imitation", EW_REAL(ganite_settings, imitation), .fallback = "5", .high = 1e6,
     .help = "Weight of the inference network's distance from the completed rows (beta)"},
};

enum { INFERENCE, GENERATOR, ARM_GUESSER, ROW_JUDGE }; /* the parts of the network */
enum { PREDICTION_SAMPLES = 16 };

typedef struct {
    ew_effect_network effect; /* its outcome heads finish the inference network */
    const ew_branches *representation;
    const ew_layers *generator, *arm_guesser, *row_judge;
} ganite;

static const ganite_settings *settings_of(const ganite *self) {
    return (const ganite_settings *)self->effect.settings;
}

static const ew_layers *add_player(const ew_host *host, const ew_effect_network *effect,
                                   int32_t part, int64_t other_inputs, int64_t outputs) {
    ew_stack_plan plan = ew_effect_plan(effect, effect->schema->feature_count + other_inputs,
                                        effect->settings->depth, outputs);
    plan.part = part;
    return ew_stack(host, effect->network, plan);
}

static ew_status build(const ew_host *host, ew_effect_network *effect) {
    ganite *self = (ganite *)effect;
    const int64_t arms = effect->schema->treatment_count;
    self->generator = add_player(host, effect, GENERATOR, (arms - 1) + 1 + arms, arms);
    self->arm_guesser = add_player(host, effect, ARM_GUESSER, arms, arms);
    self->row_judge = add_player(host, effect, ROW_JUDGE, arms, 1);
    self->representation =
        ew_branches_new(host, effect, EW_COVARIATES, effect->settings->depth, 0, EW_SHARE_TRUNK);
    if (!self->generator || !self->arm_guesser || !self->row_judge || !self->representation)
        return EW_FAILED;
    return ew_outcome_branches(host, effect, effect->settings->width + arms, 0, EW_SHARE_TRUNK);
}

static const ew_tensor *noise_for(const ganite *self, ew_tape *tape, int64_t rows) {
    return ew_normal(tape, rows, self->effect.schema->treatment_count);
}

/* The first game */

typedef struct {
    const ew_tensor *outcomes; /* rows x arms: the real one, and the generator's for the others */
    const ew_tensor *squared_error;
} completion;

static completion complete(const ganite *self, const ew_batch *batch) {
    const ew_tensor *observation = ew_concat(batch->treatments, batch->outcomes);
    const ew_tensor *input = ew_concat(ew_concat(batch->covariates, observation),
                                       noise_for(self, batch->tape, batch->count));
    const ew_tensor *generated = ew_outcome_means(&self->effect, ew_apply(self->generator, input));
    const ew_tensor *taken =
        ew_concat(ew_affine(ew_row_sums(batch->treatments), -1, 1), batch->treatments);
    const ew_tensor *error = ew_multiply(taken, ew_subtract(generated, batch->outcomes));
    return (completion){ew_subtract(generated, error), ew_row_sums(ew_square(error))};
}

static const ew_tensor *guess_nll(const ganite *self, const ew_batch *batch,
                                  const ew_tensor *completed) {
    return ew_categorical_nll(batch->arms,
                              ew_apply(self->arm_guesser, ew_concat(batch->covariates, completed)));
}

static const ew_tensor *guesser_loss(const void *state, const ew_batch *batch) {
    return guess_nll(state, batch, ew_stop_gradient(complete(state, batch).outcomes));
}

static const ew_tensor *generator_loss(const void *state, const ew_batch *batch) {
    const completion completed = complete(state, batch);
    return ew_add_term(ew_affine(guess_nll(state, batch, completed.outcomes), -1, 0),
                       settings_of(state)->fidelity, completed.squared_error);
}

/* The second game */

static const ew_tensor *head_input(const ganite *self, const ew_batch *batch, int64_t samples) {
    return ew_concat(ew_repeat(ew_trunk(self->representation, 0, batch->covariates), samples),
                     noise_for(self, batch->tape, batch->count * samples));
}

static const ew_tensor *infer(const ganite *self, const ew_tensor *input) {
    const ew_branches *heads = self->effect.outcome;
    const ew_tensor *outputs = ew_columns(ew_head(heads, 0, input), 0, 1);
    for (int64_t arm = 1; arm < self->effect.schema->treatment_count; arm++)
        outputs = ew_concat(outputs, ew_columns(ew_head(heads, arm, input), 0, 1));
    return ew_outcome_means(&self->effect, outputs);
}

static const ew_tensor *verdict_nll(const ganite *self, const ew_batch *batch,
                                    const ew_tensor *outcomes, int is_completed) {
    return ew_bernoulli_nll(ew_filled(batch->tape, batch->count, 1, is_completed),
                            ew_apply(self->row_judge, ew_concat(batch->covariates, outcomes)));
}

static const ew_tensor *judge_loss(const void *state, const ew_batch *batch) {
    const ew_tensor *inferred = infer(state, head_input(state, batch, 1));
    return ew_add(verdict_nll(state, batch, ew_stop_gradient(complete(state, batch).outcomes), 1),
                  verdict_nll(state, batch, ew_stop_gradient(inferred), 0));
}

/* The paper has no outcome noise. This term learns it, and leaves the mean alone. */
static const ew_tensor *noise_nll(const ganite *self, const ew_batch *batch,
                                  const ew_tensor *input) {
    const ew_tensor *outputs = ew_head_by_arm(self->effect.outcome, batch, input);
    const ew_tensor *held = ew_concat(ew_stop_gradient(ew_columns(outputs, 0, 1)),
                                      ew_columns(outputs, 1, ew_column_count(outputs) - 1));
    return ew_score_outputs(&self->effect, batch, held).nll;
}

static const ew_tensor *inference_loss(const void *state, const ew_batch *batch) {
    const ganite *self = state;
    const ew_tensor *input = head_input(self, batch, 1);
    const ew_tensor *nll = noise_nll(self, batch, input);
    if (!batch->training)
        return nll;
    const ew_tensor *inferred = infer(self, input);
    const ew_tensor *gap = ew_subtract(inferred, ew_stop_gradient(complete(self, batch).outcomes));
    return ew_add_term(ew_add(nll, verdict_nll(self, batch, inferred, 1)),
                       settings_of(self)->imitation, ew_row_sums(ew_square(gap)));
}

static ew_status train(const ew_host *host, const ew_training *training, const ew_rows *rows,
                       ew_training_result *result) {
    ew_training first = *training, second = *training;
    first.progress_to = second.progress_from = 0.5;

    /* The generator is shown the outcome, so held-out rows could not tell when it should stop. */
    first.settings.validation = 0;
    if (first.settings.epochs > settings_of(training->model)->generator_epochs)
        first.settings.epochs = settings_of(training->model)->generator_epochs;
    first.unrecorded = 1;
    first.objective = (ew_objective){generator_loss, 1U << GENERATOR};
    first.adversary = (ew_objective){guesser_loss, 1U << ARM_GUESSER};
    EW_TRY(ew_train(host, &first, rows, NULL));

    second.objective.parts = 1U << INFERENCE;
    second.adversary = (ew_objective){judge_loss, 1U << ROW_JUDGE};
    return ew_train(host, &second, rows, result);
}

static void inputs(const ew_effect_network *effect, const ew_batch *batch,
                   const ew_tensor **of_arm) {
    const ew_tensor *input = head_input((const ganite *)effect, batch, PREDICTION_SAMPLES);
    for (int64_t arm = 0; arm < effect->schema->treatment_count; arm++)
        of_arm[arm] = input;
}

static const ew_effect_design design = {
    .size = sizeof design,
    .name = "ganite",
    .state_size = sizeof(ganite),
    .build = build,
    .loss = inference_loss,
    .inputs = inputs,
    .train = train,
};

EW_EFFECT_MODEL(design, EW_ANY_ARMS | EW_ANY_OUTCOME);

EW_PLUGIN(.kind = EW_KIND_MODEL, .name = "ganite",
          .summary = "Two adversarial games that fill in missing outcomes; no intervals",
          .vtable = &model, EW_OPTIONS(ganite_settings, options))
