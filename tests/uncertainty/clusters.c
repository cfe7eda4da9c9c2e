/* Validation splits and resamples keep each cluster whole. */
#include "../../plugins/samplers/resample.h"
#include "support/support.h"

#include <elsewise/sdk/builder.h>
#include <elsewise/sdk/nn.h>
#include <elsewise/sdk/random.h>
#include <math.h>

typedef enum { ARM_BY_CLUSTER, ARMS_MIXED, ONE_CLUSTER_TREATED } assignment;

/* A cluster's rows are copies, whose outcome is noise: a model can seem to predict it only from
 * copies on the other side of a split. A row's weight tells its cluster. */
static ew_rows *copies(int64_t count, int32_t cluster_count, assignment arms) {
    const ew_host *host = test_host();
    ew_schema *schema;
    ew_feature *features;
    ew_split_builder built;
    cr_assert(!ew_schema_new(host, 3, EW_TREATMENT_ARMS, 2, &schema, &features));
    cr_assert(!ew_split_new(host, schema, count, 0, &built));
    int32_t *clusters = EW_NEW(host, int32_t, count);
    double *weights = EW_NEW(host, double, count);
    for (int64_t row = 0; row < count; row++) {
        const int32_t cluster = (int32_t)(row % cluster_count);
        ew_random random = ew_random_from(cluster);
        for (int64_t j = 0; j < 3; j++)
            built.covariates[3 * row + j] = (float)ew_random_normal(&random);
        built.outcomes[row] = ew_random_normal(&random);
        built.treatments[row] = (int32_t)(arms == ARM_BY_CLUSTER ? cluster % 2
                                          : arms == ARMS_MIXED   ? row == 0
                                                                 : cluster == 0);
        clusters[row] = 2 * cluster;
        weights[row] = 1 + 1e-6 * clusters[row];
    }
    built.rows->clusters = clusters;
    built.rows->weights = weights;
    return built.rows;
}

Test(clusters, are_held_out_whole_by_the_networks) {
    enum { ROWS = 103 };
    const ew_rows *rows = copies(ROWS, 11, ARM_BY_CLUSTER);
    int64_t order[ROWS], held_out;
    cr_assert(!ew_validation_split(test_host(), rows, 0.22, 1, order, &held_out));
    cr_assert(held_out >= 18 && held_out <= 30);
    for (int64_t i = 0; i < held_out; i++)
        for (int64_t j = held_out; j < ROWS; j++)
            cr_assert_neq(rows->clusters[order[i]], rows->clusters[order[j]]);
}

Test(clusters, are_divided_rather_than_leave_an_arm_untrained) {
    enum { ROWS = 100 };
    for (int32_t count = 1; count <= 2; count++) {
        const ew_rows *rows = copies(ROWS, count, ARM_BY_CLUSTER);
        int64_t order[ROWS], held_out, treated = 0;
        cr_assert(!ew_validation_split(test_host(), rows, 0.2, 1, order, &held_out));
        cr_assert_eq(held_out, 20);
        for (int64_t i = held_out; i < ROWS; i++)
            treated += rows->treatments[order[i]];
        cr_assert_eq(treated, 40L * (count - 1));
    }
}

/* Of the fit to the training rows' noise, whose standard deviation is 1. */
static double training_error(const char *model, const char *options, const ew_rows *rows) {
    const double *means = predict_arms(fit_model(model, options, rows, 1), rows, 1);
    double squares = 0;
    for (int64_t row = 0; row < rows->count; row++)
        squares += pow(means[2 * row + rows->treatments[row]] - rows->outcomes[row], 2);
    return sqrt(squares / rows->count);
}

static void assert_not_memorised(const char *model, const char *options, ew_rows *rows) {
    rows->weights = NULL;
    const double whole = training_error(model, options, rows);
    rows->clusters = NULL;
    const double parted = training_error(model, options, rows);
    cr_assert(whole > 0.75 && parted < 0.5, "%g with clusters, and %g without", whole, parted);
}

Test(clusters, keep_boosting_from_learning_their_noise) {
    assert_not_memorised("boosting", "{}", copies(1500, 301, ARM_BY_CLUSTER));
}

Test(clusters, keep_boosting_from_learning_their_noise_among_many_rows) {
    assert_not_memorised("boosting", "{}", copies(17000, 601, ARM_BY_CLUSTER));
}

Test(clusters, keep_auto_from_choosing_a_member_that_learns_their_noise) {
    assert_not_memorised(
        "auto",
        "{members: [constant, {use: bart, with: {trees: 50, burn_in: 50, kept: 20, k: 0.5}}]}",
        copies(1000, 101, ARM_BY_CLUSTER));
}

Test(clusters, however_few_still_give_a_fit) {
    for (int32_t count = 1; count <= 9; count++) {
        ew_rows *rows = copies(60, count, count > 1 ? ARM_BY_CLUSTER : ARMS_MIXED);
        rows->weights = NULL;
        cr_assert(isfinite(training_error(
            "auto", "{members: [boosting, {use: tarnet, with: {epochs: 2}}]}", rows)));
    }
    assert_contains(all_messages(), "too few clusters");
}

static void assert_resampled_whole(assignment arms) {
    enum { CLUSTERS = 7, SIZE = 5 };
    const ew_rows *rows = copies(CLUSTERS * SIZE + 1, CLUSTERS, arms);
    int64_t left_out = 0;
    for (uint64_t seed = 0; seed < 50; seed++) {
        ew_rows drawn;
        cr_assert(!resample_clusters(test_host(), rows, seed, &drawn));
        int64_t sizes[CLUSTERS] = {0}, treated = 0, clusters = 0;
        for (int64_t row = 0; row < drawn.count; row++) {
            cr_assert_eq(drawn.weights[row], 1 + 1e-6 * drawn.clusters[row]);
            sizes[drawn.clusters[row] / 2]++;
            treated += drawn.treatments[row];
        }
        for (int64_t k = 0; k < CLUSTERS; k++) {
            cr_assert_eq(sizes[k] % (SIZE + (k == 0)), 0);
            clusters += sizes[k] / (SIZE + (k == 0));
            left_out += sizes[k] == 0;
        }
        cr_assert_eq(clusters, CLUSTERS);
        cr_assert(arms == ARM_BY_CLUSTER ? treated == 3L * SIZE : treated > 0);
    }
    cr_assert_gt(left_out, 50);
}

Test(clusters, are_resampled_whole_within_their_arms) {
    assert_resampled_whole(ARM_BY_CLUSTER);
}

Test(clusters, that_mix_arms_are_resampled_without_losing_one) {
    assert_resampled_whole(ARMS_MIXED);
}

Test(clusters, cannot_be_resampled_if_an_arm_has_only_one) {
    ew_rows drawn;
    cr_assert_eq(resample_clusters(test_host(), copies(40, 8, ONE_CLUSTER_TREATED), 1, &drawn),
                 EW_BAD_INPUT);
    assert_contains(last_error(), "an arm has only one");
}
