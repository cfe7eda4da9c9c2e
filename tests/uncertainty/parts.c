/* The operators and the posterior that the networks share. */
#include "effect/branches.h"
#include "effect/laplace.h"
#include "nn/operator.h"
#include "support/support.h"

enum { ARMS = 3, INPUTS = 4, ROWS = 7 };

static const ew_tensor *through_branches(const void *branches, const ew_tensor *const *inputs) {
    static const int32_t arms[ROWS] = {2, 0, 0, 2, 2, 0, 2}; /* a batch may lack an arm */
    const ew_batch batch = {.tape = inputs[0]->tape, .count = ROWS, .arms = arms};
    const ew_tensor *trunk = ew_trunk_by_arm(branches, &batch, inputs[0]);
    return ew_add(ew_head_by_arm(branches, &batch, trunk), ew_open_gates(branches, batch.tape));
}

Test(branches, have_the_gradient_of_their_finite_differences) {
    const ew_host *host = test_host();
    for (int32_t drop_to = EW_DROP_TO_ZERO; drop_to <= EW_DROP_TO_REST; drop_to++) {
        ew_network *network = ew_network_new(host);
        const ew_stack_plan plan = {
            .inputs = INPUTS, .width = INPUTS, .depth = 2, .dropout = 0.2, .last_dropout = 0.3};
        ew_branch of_arm[ARMS];
        for (int64_t arm = 0; arm < ARMS; arm++)
            of_arm[arm] = (ew_branch){
                .gates = ew_parameters(host, network, INPUTS, 0.7, 0),
                .trunk = ew_hidden_new(host, network, plan, drop_to),
                .head = ew_hidden_new(host, network, plan, drop_to),
                .output = ew_stack(host, network, (ew_stack_plan){.inputs = INPUTS, .outputs = 2}),
            };
        cr_assert_eq(ew_network_start(host, network, 1), EW_OK);
        const float centre[INPUTS] = {0.5F, 0, -0.25F, 0};
        const ew_branches branches = {EW_SHARE_NOTHING, ARMS, centre, of_arm};
        const ew_gradient_case test = {through_branches, &branches, network, {{ROWS, INPUTS}}, 0};
        cr_assert_lt(ew_gradient_error(host, &test), 0.01);
    }
}

Test(hidden, drops_to_rest_and_keeps_the_mean) {
    enum { WIDTH = 5, DRAWS = 4000 };
    const ew_host *host = test_host();
    const ew_rows *rows = load_data("overlap", "{test_rows: 2}", 1)->test->rows;
    ew_network *network = ew_network_new(host);
    const ew_stack_plan plan = {.inputs = 1, .width = WIDTH, .depth = 1, .dropout = 0.25};
    const ew_hidden_layers *hidden = ew_hidden_new(host, network, plan, EW_DROP_TO_REST);
    ew_scaling *scaling;
    ew_batch batch;
    cr_assert_eq(ew_network_start(host, network, 1), EW_OK);
    cr_assert_eq(ew_scaling_fit(host, rows, &scaling), EW_OK);
    cr_assert_eq(ew_batch_new(host, network, scaling, rows, 1, &batch), EW_OK);

    const float *plain = ew_values(ew_hidden_apply(hidden, batch.covariates));
    double dropped = 0;
    for (int64_t draw = 0; draw < DRAWS; draw++) {
        ew_begin_draw(batch.tape, draw, DRAWS);
        const float *values = ew_values(ew_hidden_apply(hidden, batch.covariates));
        for (int64_t j = 0; j < WIDTH; j++) {
            if (values[j] == -1)
                dropped += 1.0 / (DRAWS * WIDTH);
            else
                cr_assert_float_eq(values[j] + 1, (plain[j] + 1) / 0.75, 1e-5);
        }
    }
    cr_assert_float_eq(dropped, 0.25, 0.015);
}

/* The precision is 2 (1, 1)(1, 1)' + diag(1, 2) = (3 2; 2 4), whose inverse is (4 -2; -2 3) / 8. */
Test(laplace, draws_from_the_inverse_of_its_precision) {
    enum { DRAWS = 40000 };
    ew_laplace *laplace = ew_laplace_new(test_host(), 2);
    ew_laplace_observe(laplace, (const double[]){1, 1}, 2);
    cr_assert_eq(ew_laplace_finish(test_host(), laplace, (const double[]){1, 2}), EW_OK);
    double *deviations = EW_NEW(test_host(), double, 2L * DRAWS);
    ew_laplace_draw(laplace, 1, DRAWS, deviations);
    double mean = 0, covariance[3] = {0};
    for (const double *pair = deviations; pair < deviations + 2L * DRAWS; pair += 2) {
        mean += pair[0] / DRAWS;
        covariance[0] += pair[0] * pair[0] / DRAWS;
        covariance[1] += pair[0] * pair[1] / DRAWS;
        covariance[2] += pair[1] * pair[1] / DRAWS;
    }
    cr_assert_float_eq(mean, 0, 1e-12);
    cr_assert_float_eq(covariance[0], 0.5, 0.015);
    cr_assert_float_eq(covariance[1], -0.25, 0.015);
    cr_assert_float_eq(covariance[2], 0.375, 0.015);
}
