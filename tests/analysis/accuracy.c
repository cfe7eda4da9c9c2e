/* The metrics against ground truth, on an example worked by hand. */
#include "study.h"

#include "run/output.h"

#include <math.h>

#define assert_near(value, expected) cr_assert_float_eq((value), (expected), 1e-6, "%g", (value))

static ew_status no_helpers(const ew_host *host, const ew_question *question,
                            const ew_helper_request *request, const ew_helpers **helpers) {
    static const ew_helpers none = {.size = sizeof none};
    (void)host, (void)question, (void)request;
    *helpers = &none;
    return EW_OK;
}

static double keep_first_two(const ew_judged *model, int32_t split, int64_t policy, double rate) {
    (void)model, (void)split, (void)policy, (void)rate;
    return 2;
}

Test(accuracy, metrics_of_four_rows) {
    const ew_schema schema = {.treatment_count = 2,
                              .treatment_names = (const char *[]){"0", "1"},
                              .treatment_column = "t",
                              .outcome_column = "y"};
    const ew_rows rows = {.schema = &schema, .count = 4};
    /* True effects 1, 1, -1, 2; estimated 1, -1, -2, 5. */
    const ew_split split = {.rows = &rows,
                            .groups = (int32_t[]){0, 0, 1, 1},
                            .truth = (double[]){0, 1, 0, 1, 1, 0, 0, 2}};
    const ew_predictions predicted = {.split = &split,
                                      .means = (double[]){0, 1, 1, 0, 2, 0, 0, 5},
                                      .low = (double[]){0, -2, -3, 4},
                                      .high = (double[]){2, 0, -1, 6},
                                      .best_possible = (double[]){1, 0, 1, 0, 0, 1, 1, 3},
                                      .scores = (double[]){1, 2, 3, 3}};
    const ew_data data = {
        .train = &split, .group_count = 2, .group_names = (const char *[]){"a", "b"}};
    const ew_judged model = {.label = "mine",
                             .data = &data,
                             .splits = {&predicted},
                             .policies = {1, (const char *[]){"half"}},
                             .rate_count = 1,
                             .reject_rates = (double[]){0.5},
                             .threshold = keep_first_two};
    const ew_question question = {.rows = &rows, .model = &model, .cross_fit = no_helpers};
    metric_groups metrics = {0};
    collector to = collector_begin(test_host(), NULL, &metrics);
    cr_assert_eq(shipped_estimator("accuracy")->estimate(test_host(), NULL, &question, &to.output),
                 EW_OK);
    cr_assert_eq(metrics.count, 2);

    const named_numbers all = metrics.items[0].values, kept = metrics.items[1].values;
    assert_near(number_named(all, "sqrt_pehe"), sqrt(14.0 / 4));
    assert_near(number_named(all, "rmse"), sqrt(12.0 / 8));
    assert_near(number_named(all, "rmse_floor"), 1);
    assert_near(number_named(all, "ate_error.a"), 1);
    assert_near(number_named(all, "coverage"), 0.5);
    assert_near(number_named(all, "recommendation_error"), 0.25);
    cr_assert(isnan(number_named(all, "rejected")) && isnan(number_named(all, "factual_rmse")));

    assert_near(number_named(kept, "sqrt_pehe"), sqrt(2));
    assert_near(number_named(kept, "recommendation_error"), 0.25); /* still of all rows */
    assert_near(number_named(kept, "rejected"), 0.5);
    assert_near(number_named(kept, "rejected.b"), 1);
    cr_assert(isnan(number_named(kept, "sqrt_pehe.b")), "a group with no rows kept has no error");
}
