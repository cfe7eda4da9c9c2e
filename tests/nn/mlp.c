#include "support/support.h"

#include <elsewise/sdk/random.h>
#include <math.h>

enum { FEATURES = 16 };

static double truth(const float *x, int32_t arm) {
    return 2 * x[0] * x[1] + arm * x[2];
}

static double sigmoid(double x) {
    return 1 / (1 + exp(-x));
}

static ew_rows simulate(const ew_schema *schema, int64_t count, uint64_t seed) {
    float *x = EW_NEW(test_host(), float, FEATURES *count);
    int32_t *arms = EW_NEW(test_host(), int32_t, count);
    double *y = EW_NEW(test_host(), double, count);
    ew_random random = ew_random_from(seed);
    for (int64_t i = 0; i < count; i++) {
        for (int64_t j = 0; j < FEATURES; j++)
            x[i * FEATURES + j] = (float)ew_random_normal(&random);
        arms[i] = (int32_t)ew_random_below(&random, schema->treatment_count);
        const double mean = truth(x + i * FEATURES, arms[i]);
        y[i] = schema->outcome_kind == EW_OUTCOME_BINARY
                   ? ew_random_uniform(&random) < sigmoid(mean)
                   : mean + 0.3 * ew_random_normal(&random);
    }
    return (ew_rows){sizeof(ew_rows), 0, schema, count, x, arms, .outcomes = y};
}

static ew_schema schema_of(int64_t arms, uint32_t outcome_kind) {
    static const ew_feature feature = {.column = "x"};
    static const char *const names[] = {"a", "b", "c"};
    return (ew_schema){sizeof(ew_schema),
                       .feature_count = FEATURES,
                       .features = &feature, /* with a stride of 0 */
                       .outcome_kind = outcome_kind,
                       .treatment_count = arms,
                       .treatment_names = names,
                       .treatment_column = "t",
                       .outcome_column = "y"};
}

/* Against the true mean of every arm, on new rows. */
static double rmse(const ew_schema *schema, int64_t count, const char *options) {
    const ew_rows training = simulate(schema, count, 1), test = simulate(schema, 500, 2);
    const double *means = predict_arms(fit_model("mlp", options, &training, 1), &test, 1);
    const int64_t arms = schema->treatment_count;
    double sum = 0;
    for (int64_t i = 0; i < test.count * arms; i++) {
        const double mean = truth(test.covariates + i / arms * FEATURES, i % arms);
        sum +=
            pow(means[i] - (schema->outcome_kind == EW_OUTCOME_BINARY ? sigmoid(mean) : mean), 2);
    }
    return sqrt(sum / (test.count * arms));
}

Test(mlp, learns_interactions_with_each_arm) {
    const ew_schema schema = schema_of(3, EW_OUTCOME_CONTINUOUS);
    const double error = rmse(&schema, 1500, "{l2_candidates: 1, epochs: 60}");
    cr_expect_lt(error, 0.6, "%g, where a constant gives 2.4", error);
}

Test(mlp, tuning_the_penalty_improves_a_propensity) {
    const ew_schema schema = schema_of(1, EW_OUTCOME_BINARY);
    const double untuned = rmse(&schema, 1000, "{l2: 0.02, l2_candidates: 1}");
    const double tuned = rmse(&schema, 1000, "{l2: 0.02, l2_candidates: 5}");
    cr_expect_lt(tuned, untuned, "%g against %g", tuned, untuned);
    cr_expect_lt(tuned, 0.15);
}

Test(mlp, reads_images) {
    ew_schema schema = schema_of(2, EW_OUTCOME_CONTINUOUS);
    schema.image_height = schema.image_width = 4;
    schema.image_channels = 1;
    const double error = rmse(&schema, 800, "{l2_candidates: 1, epochs: 30, batch_size: 25}");
    cr_expect_lt(error, 1, "%g, where a constant gives 2.1", error);
}
