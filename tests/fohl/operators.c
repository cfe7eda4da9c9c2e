/* The operators, beliefs and weights of the latent models, against differences and closed forms. */
#include "support.h"

#include "latent/belief.h"
#include "latent/operators.h"
#include "latent/shrinkage.h"
#include "nn/tape.h"

#include <math.h>

#define EXPRESSION(name, value)                                                                    \
    static const ew_tensor *name(const void *context, const ew_tensor *const *x) {                 \
        (void)context;                                                                             \
        return (value);                                                                            \
    }

static const ew_tensor *conditioned(const ew_tensor *const *x) {
    const ew_belief belief = {.mean = x[0]};
    const ew_observation seen = ew_linearise(&belief, ew_affine(x[1], 0.1, 0), x[2], x[3]);
    return ew_add(ew_condition(&seen, x[4]), ew_repeat(ew_condition_log_jacobian(&seen), 2));
}

EXPRESSION(dense, ew_dense(x[0], x[1], x[2]))
EXPRESSION(elu, ew_elu(x[0]))
EXPRESSION(row_products, ew_row_products(x[0], ew_shared_normal(x[0]->tape, 3, 25)))
EXPRESSION(condition, conditioned(x))
EXPRESSION(weights_draw, ew_add(x[0], ew_weights_draw(x[0]->tape, context)))
EXPRESSION(weights_kl, ew_add(x[0], ew_weights_kl(x[0]->tape, context)))

Test(operators, have_the_right_gradients) {
    const ew_gradient_case cases[] = {
        {dense, .shapes = {{6, 5}, {5, 11}, {1, 11}}},
        {dense, .shapes = {{6, 5}, {5, 11}, {2, 11}}},
        {dense, .shapes = {{6, 5}, {5, 1}, {6, 1}}},
        {elu, .shapes = {{3, 7}}},
        {row_products, .shapes = {{12, 5}}},
        {condition, .shapes = {{2, 3}, {8, 1}, {2, 1}, {1, 1}, {4, 3}}},
    };
    for (int64_t i = 0; i < EW_COUNT(cases); i++)
        cr_assert_lt(ew_gradient_error(test_host(), &cases[i]), 0.01, "case %ld", (long)i);
}

static ew_network *network_of(ew_weights *weights) {
    ew_network *network = ew_network_new(test_host());
    ew_weights_add(test_host(), network, weights);
    cr_assert_eq(ew_network_start(test_host(), network, 1), EW_OK);
    ew_weights_start(network, weights, 1);
    return network;
}

Test(shrinkage, has_the_right_gradients) {
    ew_weights plans[] = {{3, 4, .pace = 0.5, .spread = 1, .by_row = 1},
                          {3, 4, .pace = 1, .spread = 1},
                          {1, 2, .pace = 0.5, .spread = 1}};
    for (int64_t i = 0; i < EW_COUNT(plans); i++) {
        ew_gradient_case test = {weights_draw, &plans[i], network_of(&plans[i]), {{1, 1}}, 0};
        cr_assert_lt(ew_gradient_error(test_host(), &test), 0.01);
        test.evaluate = weights_kl;
        cr_assert_lt(ew_gradient_error(test_host(), &test), 0.01);
    }
}

Test(shrinkage, costs_nothing_for_a_group_that_has_faded_out) {
    ew_weights faded = {3, 4, .pace = 1}, used = {3, 4, .pace = 1, .spread = 1};
    ew_tape *tape = ew_tape_new(test_host(), network_of(&faded));
    cr_assert_float_eq(ew_values(ew_weights_kl(tape, &faded))[0], 0, 1e-4);
    tape = ew_tape_new(test_host(), network_of(&used));
    cr_assert_gt(ew_values(ew_weights_kl(tape, &used))[0], 12 * 3);
}

#define MATRIX(rows, columns, ...) ew_constant(tape, rows, columns, (const float[]){__VA_ARGS__})

static void assert_values(const ew_tensor *actual, const ew_tensor *expected) {
    cr_assert(actual && ew_size(actual) == ew_size(expected));
    for (int64_t i = 0; i < ew_size(actual); i++)
        cr_assert_float_eq(actual->values[i], expected->values[i], 1e-4, "value %ld is %g", (long)i,
                           actual->values[i]);
}

/* F'F, for the 2 x 2 matrix F. */
static const ew_tensor *covariance_of(const ew_tensor *root) {
    ew_tape *tape = root->tape;
    const float *f = root->values, across = f[0] * f[1] + f[2] * f[3];
    return MATRIX(2, 2, f[0] * f[0] + f[2] * f[2], across, across, f[1] * f[1] + f[3] * f[3]);
}

/* z ~ N((1, 0), I), and y = z1 + 2 z2 + N(0, 1) is seen to be 7. */
Test(belief, a_kalman_step_gives_the_exact_posterior) {
    ew_tape *tape = ew_tape_new(test_host(), NULL);
    const ew_belief prior = ew_diagonal_belief(MATRIX(1, 4, 1, 0, 0, 0));
    const ew_tensor *zero = MATRIX(1, 1, 0);
    const ew_tensor *values = ew_dense(ew_linearisation_points(&prior), MATRIX(2, 1, 1, 2), zero);
    const ew_observation seen = ew_linearise(&prior, values, MATRIX(1, 1, 7), zero);
    const ew_tensor *mean = ew_conditional_mean(&seen);
    assert_values(ew_unwhiten(&prior, mean), MATRIX(1, 2, 2, 2));
    assert_values(covariance_of(ew_subtract(ew_condition(&seen, MATRIX(2, 2, 1, 0, 0, 1)), mean)),
                  ew_affine(MATRIX(2, 2, 5, -2, -2, 2), 1.0 / 6, 0));
    assert_values(ew_condition_log_jacobian(&seen), MATRIX(1, 1, -logf(6) / 2));
}

/* One flag, set, with the logit 2 z1 + 4 z2: at 0 the precision is I + (1, 2)'(1, 2). */
Test(belief, a_newton_step_solves_its_system) {
    ew_tape *tape = ew_tape_new(test_host(), NULL);
    const ew_belief prior = ew_diagonal_belief(MATRIX(1, 4, 0, 0, 0, 0));
    const ew_tensor *logits = ew_dense(ew_nudged(prior.mean), MATRIX(2, 1, 2, 4), MATRIX(1, 1, 0));
    const ew_belief next = ew_newton_step(&prior, prior.mean, logits, MATRIX(1, 1, 1));
    assert_values(next.mean, MATRIX(1, 2, 1.0F / 6, 2.0F / 6));
    assert_values(covariance_of(next.factor), ew_affine(MATRIX(2, 2, 5, -2, -2, 2), 1.0 / 6, 0));
    assert_values(ew_row_sums(next.log_sd), MATRIX(1, 1, -logf(6) / 2));
    assert_values(ew_unwhiten(&next, next.anchor), prior.mean);
}

Test(operators, paired_noise_has_a_mean_of_exactly_zero) {
    ew_tape *tape = ew_tape_new(test_host(), NULL);
    assert_values(ew_group_means(ew_paired_normal(tape, 3, 4, 5), 4), ew_filled(tape, 3, 5, 0));
}

Test(operators, flags_are_drawn_with_their_chance) {
    ew_tape *tape = ew_tape_new(test_host(), NULL);
    const ew_tensor *flags =
        ew_draw_flags(ew_filled(tape, 10000, 1, log(0.2 / 0.8)), ew_normal(tape, 10000, 1));
    cr_assert_float_eq(ew_values(ew_mean(flags))[0], 0.2, 0.015);
}
