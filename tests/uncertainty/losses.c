/* The terms that CFR and Dragonnet add to the likelihood, against their formulas. */
#include "effect/network.h"
#include "support/support.h"

#include <math.h>

enum { WIDTH = 6 };

typedef struct {
    ew_effect_network *network;
    ew_batch batch;
    ew_factual pass;
} trained;

static trained train(const char *name, const char *options) {
    const ew_rows *rows = load_data("overlap", "{rows: 200, steepness: 2}", 1)->train->rows;
    const ew_component *chosen = component(
        name, text("{width: %d, dropout: 0, search: off, validation: 0, %s}", WIDTH, options));
    const ew_model *model = plugin_of(chosen)->vtable;
    void *state;
    cr_assert_eq(model->fit(test_host(), settings_of(chosen), rows, 1, &state), EW_OK);
    trained result = {.network = state};
    cr_assert_eq(ew_batch_new(test_host(), result.network->network, result.network->fitted->scaling,
                              rows, 1, &result.batch),
                 EW_OK);
    result.batch.training = 1;
    result.pass = ew_factual_pass(result.network, &result.batch, result.batch.covariates);
    return result;
}

static double added_to_the_likelihood(const trained *model) {
    const ew_tensor *loss = model->network->fitted->design->loss(model->network, &model->batch);
    return ew_values(ew_mean(ew_subtract(loss, model->pass.nll)))[0];
}

static double squared_distance_between_arms(const trained *model) {
    double means[2][WIDTH] = {0}, counts[2] = {0}, squares = 0;
    for (int64_t row = 0; row < model->batch.count; row++) {
        const int32_t arm = model->batch.arms[row];
        counts[arm]++;
        for (int64_t j = 0; j < WIDTH; j++)
            means[arm][j] += ew_values(model->pass.representation)[row * WIDTH + j];
    }
    for (int64_t j = 0; j < WIDTH; j++)
        squares += pow(means[1][j] / counts[1] - means[0][j] / counts[0], 2);
    return squares;
}

Test(cfr, adds_the_distance_between_the_arms) {
    const trained model = train("cfr", "epochs: 10, balance: 0.01");
    const double expected = 0.01 * squared_distance_between_arms(&model);
    cr_assert_gt(expected, 1e-4);
    cr_assert_float_eq(added_to_the_likelihood(&model), expected, 0.01 * expected);
}

Test(cfr, draws_the_arms_together_with_either_kernel) {
    const char *const kernels[] = {"linear", "rbf"};
    const trained unbalanced = train("cfr", "epochs: 40, sparsity: 0, balance: 0");
    for (int64_t k = 0; k < EW_COUNT(kernels); k++) {
        const trained balanced =
            train("cfr", text("epochs: 40, sparsity: 0, balance: 10, kernel: %s", kernels[k]));
        cr_assert_lt(squared_distance_between_arms(&balanced),
                     squared_distance_between_arms(&unbalanced) / 10, "%s", kernels[k]);
    }
}

/* As in dragonnet.c. */
typedef struct {
    ew_effect_network effect;
    const ew_layers *propensity, *epsilon;
} dragonnet;

static float *epsilon_of(const trained *model) {
    int64_t count;
    return ew_network_values(model->network->network, &count) +
           ew_parameter_offset(((const dragonnet *)model->network)->epsilon);
}

Test(dragonnet, adds_the_treatments_likelihood_and_the_targeted_term) {
    const trained model = train("dragonnet", "epochs: 10, propensity_weight: 2, targeting: 3");
    cr_assert_neq(*epsilon_of(&model), 0, "epsilon is not learned");
    const double epsilon = *epsilon_of(&model) = 0.25F;
    const float *logits = ew_values(
        ew_apply(((const dragonnet *)model.network)->propensity, model.pass.representation));
    double expected = 0;
    for (int64_t row = 0; row < model.batch.count; row++) {
        const int32_t arm = model.batch.arms[row];
        const double own = 1 / (1 + exp((double)logits[2 * row + 1 - arm] - logits[2 * row + arm]));
        const double nudged =
            ew_values(model.pass.mean)[row] + epsilon * (arm ? 1 : -1) / (0.01 + 0.99 * own);
        const double error = ew_values(model.batch.outcomes)[row] - nudged;
        expected += (-2 * log(own) + 3 * error * error) / model.batch.count;
    }
    cr_assert_float_eq(added_to_the_likelihood(&model), expected, 1e-3);
}
