/* The X-, R- and DR-learners and `tune`, on worlds whose effects are known. */
#include "support/support.h"
#include <elsewise/sdk/builder.h>

#include <elsewise/sdk/random.h>
#include <elsewise/sdk/statistics.h>
#include <math.h>

typedef struct {
    int64_t rows, arms;
    double curve; /* of the baseline, which a linear model misses */
    int binary;
} world;

/* The first covariate confounds, and arm a has the effect a (1 + the second). */
static const ew_split *make_world(world kind) {
    ew_schema *schema;
    ew_feature *features;
    ew_split_builder builder;
    cr_assert(!ew_schema_new(test_host(), 2, EW_TREATMENT_ARMS, kind.arms, &schema, &features));
    cr_assert(!ew_split_new(test_host(), schema, kind.rows, 1, &builder));
    schema->outcome_kind = kind.binary ? EW_OUTCOME_BINARY : EW_OUTCOME_CONTINUOUS;
    ew_random random = ew_random_from(1);
    for (int64_t row = 0; row < kind.rows; row++) {
        float *x = builder.covariates + 2 * row;
        double *truth = builder.truth + row * kind.arms;
        x[0] = (float)(2 * ew_random_uniform(&random) - 1);
        x[1] = (float)(2 * ew_random_uniform(&random) - 1);
        for (int64_t arm = 0; arm < kind.arms; arm++) {
            const double score = x[0] + kind.curve * x[0] * x[0] + (double)arm * (1 + x[1]);
            truth[arm] = kind.binary ? 1 / (1 + exp(-score)) : score;
        }
        const int treated = ew_random_uniform(&random) < 1 / (1 + exp(1 - 2.0 * x[0]));
        const int64_t arm = treated ? 1 + ew_random_below(&random, kind.arms - 1) : 0;
        builder.treatments[row] = (int32_t)arm;
        builder.outcomes[row] = kind.binary ? ew_random_uniform(&random) < truth[arm]
                                            : truth[arm] + 0.3 * ew_random_normal(&random);
    }
    return builder.split;
}

static double effect_error(const char *model, const char *options, world kind) {
    const ew_split *split = make_world(kind);
    const double *means = predict_arms(fit_model(model, options, split->rows, 1), split->rows, 1);
    double squares = 0;
    for (int64_t at = 0; at < kind.rows * kind.arms; at++) {
        const int64_t control = at - at % kind.arms;
        squares += pow(means[at] - means[control] - split->truth[at] + split->truth[control], 2);
    }
    return sqrt(squares / (double)(kind.rows * (kind.arms - 1)));
}

static const char *const learners[] = {"xlearner", "rlearner", "drlearner"};

Test(learners, recover_the_effects_of_several_arms_and_on_a_binary_outcome) {
    for (int64_t k = 0; k < EW_COUNT(learners); k++) {
        cr_expect_lt(effect_error(learners[k], "{base: linear}", (world){2000, .arms = 3}), 0.1,
                     "%s", learners[k]);
        cr_expect_lt(effect_error(learners[k], "{base: linear}", (world){4000, 2, .binary = 1}),
                     0.08, "%s", learners[k]);
    }
}

Test(learners, mend_a_wrong_outcome_model_by_the_propensity) {
    const world curved = {8000, 2, .curve = 3};
    const double plain = effect_error("linear", "{}", curved);
    cr_assert_gt(plain, 0.6);
    cr_expect_lt(effect_error("rlearner", "{base: linear}", curved), plain / 4);
    cr_expect_lt(effect_error("drlearner", "{base: linear}", curved), plain / 4);
}

Test(xlearner, takes_a_base_that_needs_a_treatment) {
    const char *options = "{base: {use: tarnet, with: {epochs: 30, search: off}}, final: linear}";
    const world curved = {1000, 2, .curve = 3};
    const double error = effect_error("xlearner", options, curved);
    cr_assert_lt(error, effect_error("linear", "{}", curved) / 2, "%g", error);
}

Test(learners, refuse_an_arm_that_cannot_be_held_out) {
    ew_rows rows = *make_world((world){50, .arms = 2})->rows;
    rows.treatments = (const int32_t[50]){1};
    ew_fit *fit;
    cr_assert_eq(
        ew_models(test_host())->fit(test_host(), component("drlearner", "{}"), &rows, 1, &fit),
        EW_BAD_INPUT);
    assert_contains(last_error(), "has too few rows");
}

Test(tune, fits_the_candidate_of_a_sweep_that_predicts_best_and_says_so) {
    const ew_rows *rows = make_world((world){300, .arms = 2})->rows;
    const char *options =
        "{candidates: [constant, {use: linear, sweep: {penalty: [1000, 0.1, 100]}}]}";
    const double *tuned = predict_arms(fit_model("tune", options, rows, 1), rows, 1);
    const double *alone = predict_arms(fit_model("linear", "{penalty: 0.1}", rows, 1), rows, 1);
    cr_assert_arr_eq(tuned, alone, 2 * rows->count * sizeof *tuned);
    assert_contains(all_messages(), "tune chose linear (penalty=0.1), candidate 3 of 4");
}

Test(tune, sees_past_the_outcomes_error_to_the_effects) {
    const world curved = {4000, 2, .curve = 3};
    const char *candidates = "candidates: [linear, {use: drlearner, with: {base: linear}}]";
    cr_expect_lt(effect_error("tune", text("{%s}", candidates), curved), 0.3);
    cr_expect_gt(effect_error("tune", text("{%s, loss: outcome}", candidates), curved), 0.6);
}

Test(tune, gives_intervals_to_a_winner_without_draws) {
    enum { ROWS = 400, DRAWS = 200 };
    const ew_split *split = make_world((world){ROWS, .arms = 2});
    const char *options = "{candidates: [{use: xlearner, with: {base: linear}}]}";
    double *draws = predict_arms(fit_model("tune", options, split->rows, 1), split->rows, DRAWS);
    double covered = 0, width = 0;
    for (int64_t at = 0; at < 2L * ROWS; at++) {
        double low, high;
        ew_central_interval(draws + at * DRAWS, DRAWS, 0.95, &low, &high);
        covered += (low <= split->truth[at] && split->truth[at] <= high) / (2.0 * ROWS);
        width += (high - low) / (2 * ROWS);
    }
    cr_expect_gt(covered, 0.8);
    cr_expect_lt(width, 0.4);
}
