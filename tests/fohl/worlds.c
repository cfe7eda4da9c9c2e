/* The generators' moments, and the Bayes floor. */
#include "support.h"

#include <math.h>

typedef struct {
    const float *values;
    int64_t stride, count;
} column;

static column hidden(const ew_split *split, int64_t which, int64_t j) {
    return (column){split->hidden[which]->values + j, split->hidden[which]->width,
                    split->rows->count};
}

static column confounder(const ew_split *split, int64_t j) {
    return hidden(split, 0, j);
}

static column covariate(const ew_split *split, int64_t j) {
    const ew_rows *rows = split->rows;
    return (column){rows->covariates + j, rows->schema->feature_count, rows->count};
}

/* Every column has mean 0, so this is a covariance. */
static double moment(column a, column b) {
    double sum = 0;
    for (int64_t i = 0; i < a.count; i++)
        sum += (double)a.values[i * a.stride] * b.values[i * b.stride];
    return sum / a.count;
}

#define assert_moment(a, b, expected) cr_assert_float_eq(moment((a), (b)), (expected), 0.05)

static double *oracle_means(const ew_data *data, const ew_split *split) {
    const ew_dataset_oracle *oracle =
        plugin_of(component("synthetic", "{}"))->extension(EW_DATASET_ORACLE);
    double *means = EW_NEW(test_host(), double, 2 * split->rows->count);
    cr_assert_eq(oracle->predict(test_host(), data, split, means), EW_OK);
    return means;
}

Test(synthetic, has_the_papers_moments) {
    const ew_split *train = load_data("synthetic", "{test_rows: 10, sigma_x: 0.6}", 1)->train;
    const ew_schema *schema = train->rows->schema;
    cr_assert(schema->feature_count == 13 && schema->treatment_count == 20);
    assert_moment(confounder(train, 0), confounder(train, 0), 1);
    assert_moment(confounder(train, 1), confounder(train, 4), 0.2);
    assert_moment(covariate(train, 2), covariate(train, 2), 1.36);
    assert_moment(covariate(train, 2), confounder(train, 2), 1);
    assert_moment(covariate(train, 3), covariate(train, 12), 0.8);
    assert_moment(covariate(train, 3), confounder(train, 3), 0);
    cr_assert_eq(hidden(train, 1, 9).values[0], covariate(train, 12).values[0]);

    double treated = 0, asked = 0;
    const int64_t flags = train->rows->count * 20;
    for (int64_t i = 0; i < flags; i++) {
        treated += train->rows->treatments[i];
        asked += train->what_if[i];
    }
    cr_assert_float_eq(treated / flags, 0.5, 0.01);
    cr_assert_float_eq(asked / flags, 0.5, 0.01);
}

Test(synthetic, makes_confounders_from_covariates) {
    const ew_split *train =
        load_data("synthetic", "{test_rows: 10, from_covariates: on, sigma_z: 0.6}", 1)->train;
    assert_moment(covariate(train, 0), covariate(train, 0), 1);
    assert_moment(confounder(train, 0), confounder(train, 0), 1.36);
    assert_moment(covariate(train, 0), confounder(train, 0), 1);
}

/* With one confounder and one flag, the truth is D z. */
static double only_effect(const char *world, int64_t replicate) {
    const char *options = text("{rows: 10, confounders: 1, measured: 1, treatments: 1, %s}", world);
    const ew_split *train = load_data("synthetic", options, replicate)->train;
    cr_assert_eq(train->rows->schema->treatment_kind, EW_TREATMENT_ARMS);
    return train->truth[1] / confounder(train, 0).values[0];
}

Test(synthetic, replicates_share_a_world) {
    cr_assert_float_eq(only_effect("world: 1", 1), only_effect("world: 1", 2), 1e-6);
    cr_assert_float_neq(only_effect("world: 1", 1), only_effect("world: 2", 1), 1e-3);
}

Test(synthetic, keeps_its_people_when_the_covariates_change) {
    const ew_rows *few = load_data("synthetic", "{rows: 50, measured: 0}", 1)->train->rows;
    const ew_rows *many = load_data("synthetic", "{rows: 50, noise_columns: 30}", 1)->train->rows;
    for (int64_t i = 0; i < 50; i++)
        cr_assert_eq(few->outcomes[i], many->outcomes[i]);
}

Test(synthetic, refuses_settings_that_contradict_each_other) {
    const ew_data *data;
    cr_assert_eq(try_load_data("synthetic", "{measured: 6}", 1, &data), EW_BAD_INPUT);
    assert_contains(last_error(), "raise confounders");
    cr_assert_eq(try_load_data("synthetic", "{outcome: binary, sigma_y: 1}", 1, &data),
                 EW_BAD_INPUT);
}

Test(recsim, has_the_papers_moments_and_click_probabilities) {
    const ew_split *train = load_data("recsim", "{test_rows: 10}", 1)->train;
    cr_assert_eq(train->rows->schema->treatment_count, 50);
    assert_moment(confounder(train, 0), confounder(train, 3), 0.3);
    assert_moment(covariate(train, 0), covariate(train, 0), 1.25);
    assert_moment(covariate(train, 3), covariate(train, 7), 0.85);
    assert_moment(covariate(train, 7), covariate(train, 8), 0);
    for (int64_t i = 0; i < train->rows->count; i++)
        cr_assert(train->truth[2 * i] == 0 && train->truth[2 * i + 1] > 0 &&
                  train->truth[2 * i + 1] < 1);
}

/* One confounder, measured with an error of variance 1: E[z | x] = x / 2, and an outcome without
 * noise gives z away. */
Test(floor, matches_the_closed_form) {
    const ew_data *data =
        load_data("synthetic", "{rows: 200, confounders: 1, measured: 1, sigma_x: 1}", 1);
    const double *out = oracle_means(data, data->test), *within = oracle_means(data, data->train);
    for (int64_t i = 0; i < 200; i++) {
        const double slope = data->test->truth[2 * i + 1] / confounder(data->test, 0).values[i];
        cr_assert_float_eq(out[2 * i + 1], slope * data->test->rows->covariates[i * 11] / 2, 1e-4);
        if (data->train->rows->outcomes[i] != 0)
            cr_assert_float_eq(within[2 * i + 1], data->train->truth[2 * i + 1], 1e-6);
    }
}

/* The error of a posterior mean is uncorrelated with everything that it was given. */
Test(floor, leaves_nothing_to_learn_from_treatments_or_outcome) {
    const char *worlds[] = {"outcome: linear", "sigma_y: 3", "outcome: nonlinear",
                            "outcome: binary", "from_covariates: on"};
    for (int64_t w = 0; w < EW_COUNT(worlds); w++) {
        const ew_data *data =
            load_data("synthetic", text("{rows: 2000, measured: 1, %s}", worlds[w]), 1);
        const ew_rows *rows = data->train->rows;
        const double *means = oracle_means(data, data->train);
        for (int64_t k = -2; k < 20; k++) {
            double sum = 0, squares = 0;
            for (int64_t i = 0; i < rows->count; i++) {
                const double mean = means[2 * i + 1], error = data->train->truth[2 * i + 1] - mean;
                const double given = k == -2   ? mean
                                     : k == -1 ? rows->outcomes[i]
                                               : rows->treatments[i * 20 + k] - 0.5;
                sum += error * given;
                squares += pow(error * given, 2);
            }
            cr_assert_lt(fabs(sum), 4 * sqrt(squares), "%s, input %ld", worlds[w], (long)k);
        }
    }
}
