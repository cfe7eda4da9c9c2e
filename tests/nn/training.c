/* The training loop, on a line through noisy points. */
#include "nn/network.h"
#include "support/support.h"

#include <float.h>
#include <math.h>

enum { ROWS = 200, MOST_EPOCHS = 400 };

/* The test host, watched. */
static struct {
    ew_host host;
    int64_t allocations, releases, validations;
    double validation_losses[MOST_EPOCHS];
    double progress, cancel_at;
} spy;

static void *allocate(const ew_host *host, int64_t count, int64_t item_size) {
    (void)host;
    spy.allocations++;
    return test_host()->allocate(test_host(), count, item_size);
}

static void release(const ew_host *host, const void *memory) {
    (void)host;
    spy.releases += memory != NULL;
    test_host()->release(test_host(), memory);
}

static void log_message(const ew_host *host, int32_t level, const char *message) {
    (void)host;
    test_host()->log(test_host(), level, message);
}

static ew_status progress(const ew_host *host, double done) {
    (void)host;
    cr_assert(done >= spy.progress && done <= 1);
    spy.progress = done;
    return spy.cancel_at > 0 && done >= spy.cancel_at ? EW_CANCELLED : EW_OK;
}

static void record(const ew_host *host, const char *series, const char *label, double value) {
    (void)host;
    if (!label && strcmp(series, "validation loss") == 0)
        spy.validation_losses[spy.validations++] = value;
}

static struct {
    const ew_layers *layers, *free_parameter;
    ew_rows rows;
    ew_training training;
    int64_t visits[2][ROWS]; /* when validating, and when training */
} toy;

static const ew_tensor *squared_error(const void *model, const ew_batch *batch) {
    (void)model;
    for (int64_t i = 0; i < batch->count; i++)
        toy.visits[batch->training][batch->indices[i]]++;
    return ew_square(ew_subtract(ew_apply(toy.layers, batch->covariates), batch->outcomes));
}

static const ew_tensor *free_parameter(const void *model, const ew_batch *batch) {
    (void)model;
    return ew_parameter_row(batch->tape, toy.free_parameter);
}

static float free_value(void) {
    return toy.training.network->values[toy.free_parameter->first->biases];
}

/* The outcome is the covariate plus noise of the same variance. A quarter of rows are treated. */
static void set_up(ew_stack_plan plan) {
    static const ew_feature feature = {.column = "x"};
    static const ew_schema schema = {sizeof schema, sizeof feature, 1, &feature,
                                     .treatment_count = 2};
    static float covariates[ROWS];
    static int32_t arms[ROWS];
    static double outcomes[ROWS];
    ew_random random = ew_random_from(1);
    for (int i = 0; i < ROWS; i++) {
        covariates[i] = (float)ew_random_normal(&random);
        arms[i] = i % 4 == 0;
        outcomes[i] = covariates[i] + ew_random_normal(&random);
    }
    toy.rows = (ew_rows){sizeof toy.rows, 0, &schema, ROWS, covariates, arms, .outcomes = outcomes};
    spy.host = (ew_host){sizeof spy.host, EW_ABI_VERSION, allocate,        release,
                         log_message,     progress,       .record = record};

    ew_network *network = ew_network_new(test_host());
    plan.inputs = plan.outputs = 1;
    toy.layers = ew_stack(test_host(), network, plan);
    toy.free_parameter = ew_parameters(test_host(), network, 1, 0, 1);
    cr_assert_eq(ew_network_start(test_host(), network, 1), EW_OK);
    ew_scaling *scaling;
    cr_assert_eq(ew_scaling_fit(test_host(), &toy.rows, &scaling), EW_OK);
    toy.training =
        (ew_training){"toy", .network = network, .scaling = scaling,
                      .settings = {.epochs = 100, .batch_size = ROWS, .learning_rate = 0.01},
                      .objective = {.loss = squared_error}};
}

static ew_training_result train(void) {
    ew_training_result result;
    spy.progress = 0;
    cr_assert_eq(ew_train(&spy.host, &toy.training, &toy.rows, &result), EW_OK);
    return result;
}

Test(training, reaches_the_ridge_solution) {
    set_up((ew_stack_plan){.l2 = 3});
    toy.training.settings.epochs = 400;
    toy.training.settings.learning_rate = 0.05;
    train();
    double correlation = 0;
    for (int i = 0; i < ROWS; i++) {
        float x;
        ew_scale_covariates(toy.training.scaling, toy.rows.covariates + i, 1, &x);
        correlation += x * ew_scale_outcome(toy.training.scaling, toy.rows.outcomes[i]) / ROWS;
    }
    cr_expect_float_eq(toy.training.network->values[0], correlation / (1 + 3), 1e-4);
}

Test(training, stops_early_and_restores_the_best_epoch) {
    set_up((ew_stack_plan){.width = 32, .depth = 2, .dropout = 0.1});
    toy.training.settings = (ew_training_settings){0, MOST_EPOCHS, 32, 0.02, 0.2, 7};
    const ew_training_result result = train();
    cr_assert_eq(result.epochs, result.best_epoch + 7);
    cr_assert_eq(spy.validations, result.epochs);
    for (int64_t i = 0; i < result.epochs; i++)
        cr_expect_geq(spy.validation_losses[i], result.loss);

    int64_t order[ROWS], held_out, treated = 0;
    cr_assert_eq(ew_validation_split(test_host(), &toy.rows, 0.2, 0, order, &held_out), EW_OK);
    cr_assert_eq(held_out, 40);
    ew_batch all;
    ew_batch_new(test_host(), toy.training.network, toy.training.scaling, &toy.rows, 0, &all);
    const ew_tensor *errors = ew_subtract(ew_apply(toy.layers, all.covariates), all.outcomes);
    cr_expect_float_eq(ew_mean(ew_square(ew_gather(errors, order, held_out)))->values[0],
                       result.loss, 1e-6);
    for (int64_t i = 0; i < ROWS; i++) {
        treated += i < held_out && toy.rows.treatments[order[i]];
        cr_expect_eq(toy.visits[i >= held_out][order[i]], result.epochs);
        cr_expect_eq(toy.visits[i < held_out][order[i]], 0);
    }
    cr_expect_eq(treated, 10);
}

/* Under a constant gradient, each of Adam's steps is exactly its learning rate. */
static double distance_descended(void) {
    toy.training.objective.loss = free_parameter;
    ew_network_start(test_host(), toy.training.network, 1);
    train();
    return -free_value() / toy.training.settings.learning_rate;
}

Test(training, follows_its_schedule_and_averages) {
    set_up((ew_stack_plan){0});
    cr_expect_float_eq(distance_descended(), 100, 0.01);
    toy.training.averaging = 5;
    cr_expect_float_eq(distance_descended(), 96, 0.01);
    toy.training.averaging = 0;
    toy.training.cosine_decay = 1;
    cr_expect_float_eq(distance_descended(), 50.5, 0.01);
}

static const ew_tensor *spiking(const void *model, const ew_batch *batch) {
    return ew_affine(free_parameter(model, batch), batch->epoch == 3 ? 1e6 : 1, 0);
}

Test(training, clipping_hides_a_spike_from_adam) {
    set_up((ew_stack_plan){0});
    toy.training.objective.loss = spiking;
    toy.training.clip_norm = 1;
    train();
    cr_expect_float_eq(free_value(), -1, 1e-4);
}

static const ew_tensor *both(const void *model, const ew_batch *batch) {
    return ew_subtract(squared_error(model, batch), free_parameter(model, batch));
}

Test(training, each_objective_moves_only_its_parts) {
    set_up((ew_stack_plan){.l2 = 1, .output_init = EW_INIT_HE});
    const float weight = toy.training.network->values[0];
    toy.training.objective = (ew_objective){both, 1 << 1};
    train();
    cr_expect_eq(toy.training.network->values[0], weight);
    cr_expect_float_eq(free_value(), 1, 1e-4);

    toy.training.objective.parts = 1 << 0;
    toy.training.adversary = (ew_objective){free_parameter, 1 << 1};
    train();
    cr_expect_neq(toy.training.network->values[0], weight);
    cr_expect_float_eq(free_value(), 0, 1e-4);
}

Test(training, allocates_nothing_per_step_and_frees_its_work) {
    set_up((ew_stack_plan){.width = 64, .depth = 3, .dropout = 0.1});
    toy.training.settings.epochs = 1;
    train();
    const int64_t for_one_epoch = spy.allocations;
    toy.training.settings.epochs = 20;
    train();
    cr_expect_eq(spy.allocations, 2 * for_one_epoch);
    cr_expect_eq(spy.releases, spy.allocations);
}

static const ew_tensor *logarithm_of_parameter(const void *model, const ew_batch *batch) {
    return ew_ln(ew_affine(free_parameter(model, batch), 1, 0.015));
}

Test(training, a_loss_that_is_not_finite_fails_by_name) {
    set_up((ew_stack_plan){0});
    toy.training.objective.loss = logarithm_of_parameter;
    cr_expect_eq(ew_train(&spy.host, &toy.training, &toy.rows, NULL), EW_FAILED);
    assert_contains(last_error(), "toy: the training loss is not finite at epoch 3");
}

static int keeps_denormals(void) {
    volatile float least = FLT_MIN;
    return least / 2 > 0;
}

static const ew_tensor *expecting_no_denormals(const void *model, const ew_batch *batch) {
#if defined(__x86_64__) || defined(__aarch64__)
    cr_assert_not(keeps_denormals());
#endif
    return free_parameter(model, batch);
}

Test(training, can_be_cancelled_and_leaves_denormals_as_they_were) {
    set_up((ew_stack_plan){0});
    toy.training.objective.loss = expecting_no_denormals;
    spy.cancel_at = 0.1;
    cr_expect_eq(ew_train(&spy.host, &toy.training, &toy.rows, NULL), EW_CANCELLED);
    cr_expect_float_eq(spy.progress, 0.1, 0.011);
    cr_expect(keeps_denormals());
}

Test(training, a_rows_draws_do_not_depend_on_its_place) {
    set_up((ew_stack_plan){.width = 50, .depth = 3, .dropout = 0.2, .output_init = EW_INIT_HE});
    const ew_tensor *answers[2];
    for (int64_t first = 0; first < 2; first++) {
        ew_rows rows = toy.rows;
        rows.covariates += 7 * first;
        rows.count = first ? 3 : ROWS;
        ew_batch batch;
        ew_batch_new(test_host(), toy.training.network, toy.training.scaling, &rows, 5, &batch);
        ew_begin_draw(batch.tape, 4, 10);
        const ew_tensor *x = ew_repeat(batch.covariates, 3);
        answers[first] = ew_apply(toy.layers, ew_reparameterise(x, x));
    }
    cr_expect_neq(answers[1]->values[0], answers[1]->values[1]);
    for (int i = 0; i < 3 * 3; i++)
        cr_expect_float_eq(answers[0]->values[7 * 3 + i], answers[1]->values[i], 1e-4);
}
