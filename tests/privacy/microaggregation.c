/* The summaries that stand in for people's values, on cases worked out by hand. */
#include "support/support.h"

#include "run/predictor.h"

#include <elsewise/sdk/statistics.h>

static void expect_values(const double *values, const double *expected, int64_t count) {
    for (int64_t i = 0; i < count; i++)
        cr_expect_float_eq(values[i], expected[i], 1e-12, "at %ld: %g", (long)i, values[i]);
}

Test(microaggregation, rare_values_become_their_groups_mean_and_common_ones_stay) {
    double values[] = {1, 2, 3, 4, 10, 11, 12, 20, 20, 20, 20, 20, 20, 21, 22, 47};
    ew_microaggregate(values, EW_COUNT(values));
    expect_values(values, (double[]){4, 4, 4, 4, 4, 16.6, 16.6, 20, 20, 20, 20, 20, 20, 25, 25, 25},
                  EW_COUNT(values));
    double few[] = {1, 2, 6};
    ew_microaggregate(few, EW_COUNT(few));
    expect_values(few, (double[]){3, 3, 3}, EW_COUNT(few));
}

Test(microaggregation, thresholds_are_round_and_part_the_rows_as_their_scores_do) {
    double scores[] = {2.9, -0.7, 0.3, 0.3, 1.1, 1.1, 1.1, 1.1, 1.1, 1.3};
    predictor fitted = {.policies = {1, &(fitted_policy){0}}};
    const ew_summary training = {.count = EW_COUNT(scores), .scores = scores};
    cr_assert_eq(predictor_learn_thresholds(test_host(), &fitted, &training), EW_OK);
    expect_values(fitted.policies.items->training_scores[0],
                  (double[]){0, 1, 1, 1.1, 1.1, 1.1, 1.1, 1.1, 2, 4}, EW_COUNT(scores));
}
