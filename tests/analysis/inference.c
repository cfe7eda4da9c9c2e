/* The one way to make an interval, against values worked by hand or known from tables. */
#include "../../plugins/estimators/aipw/equality.h"
#include "study.h"
#include <elsewise/sdk/inference.h>

#include <math.h>

static ew_sampling sample_of(int64_t count, const double *weights, const int32_t *clusters) {
    const ew_rows rows = {sizeof rows, .count = count, .weights = weights, .clusters = clusters};
    ew_sampling sample;
    cr_assert_eq(ew_sampling_of(test_host(), &rows, &sample), EW_OK);
    return sample;
}

Test(inference, independent_rows_give_students_interval) {
    const ew_sampling sample = sample_of(6, NULL, NULL);
    const ew_estimated_mean mean = ew_weighted_mean(&sample, (double[]){1, 2, NAN, 3, 4, 5});
    cr_assert(mean.rows == 5 && mean.value == 3 && mean.degrees == 4);
    cr_assert_float_eq(mean.standard_error, sqrt(0.5), 1e-12);
    cr_assert_float_eq(ew_interval_of(mean, 0.95).high, 3 + 2.776445 * sqrt(0.5), 1e-6);
}

Test(inference, clusters_are_left_out_in_turn) {
    const double scores[] = {1, 3, 4, 8}, weights[] = {1, 1, 2, 4};
    const ew_sampling sample = sample_of(4, weights, (int32_t[]){0, 0, 5, 2});
    const ew_estimated_mean mean = ew_weighted_mean(&sample, scores);
    const double without[] = {40 / 6.0, 36 / 6.0, 12 / 4.0};
    double variance = 0;
    for (int c = 0; c < 3; c++)
        variance += pow(without[c] - 5.5, 2) * 2 / 3;
    cr_assert(mean.value == 5.5 && mean.clusters == 3);
    cr_assert_float_eq(mean.standard_error, sqrt(variance), 1e-12);
    cr_assert_float_eq(mean.degrees, 64 / 24.0 - 1, 1e-12);
    cr_assert_float_eq(ew_interval_of(mean, 0.95).high, 5.5 + 5.2422651 * sqrt(variance), 1e-5);
    cr_assert_float_eq(ew_covariance_of_means(&sample, scores, (double[]){-2, -6, -8, -16}),
                       -2 * variance, 1e-12);
    cr_assert(isnan(ew_weighted_mean(&sample, (double[]){1, 3, NAN, NAN}).standard_error));
}

static double variance_by(const int32_t *clusters, const double *scores) {
    const ew_sampling sample = sample_of(8, NULL, clusters);
    return pow(ew_weighted_mean(&sample, scores).standard_error, 2);
}

Test(inference, crossed_clusters_add_two_variances_and_take_away_the_pairs) {
    const int32_t first[] = {0, 0, 1, 1, 5, 5, 0, 3}, second[] = {0, 2, 0, 2, 0, 1, 0, 1};
    const int32_t pairs[] = {0, 1, 2, 3, 4, 5, 0, 6};
    int32_t both[16];
    for (int64_t i = 0; i < 8; i++)
        both[2 * i] = first[i], both[2 * i + 1] = second[i];
    const ew_rows rows = {sizeof rows, .count = 8, .crossed_clusters = both};
    ew_sampling sample;
    cr_assert_eq(ew_sampling_of(test_host(), &rows, &sample), EW_OK);
    cr_assert(ew_count_clusters(&sample, EW_FIRST_WAY) == 4 &&
              ew_count_clusters(&sample, EW_BY_PAIRS) == 7);

    const double shared[] = {0, 3, 4, 7, 6, 12, 1, 11};
    const double variance =
        variance_by(first, shared) + variance_by(second, shared) - variance_by(pairs, shared);
    cr_assert_gt(variance, fmax(variance_by(first, shared), variance_by(second, shared)));
    const ew_estimated_mean mean = ew_weighted_mean(&sample, shared);
    cr_assert_float_eq(pow(mean.standard_error, 2), variance, 1e-12);
    cr_assert_eq(mean.clusters, 3);
    cr_assert_float_eq(mean.degrees, 64 / 24.0 - 1, 1e-12);
    cr_assert_float_eq(ew_covariance_of_means(&sample, shared, shared), variance, 1e-12);

    /* These cancel within clusters, so the sum would be negative. */
    const double opposed[] = {1, -2, -2, 3, 0, 0, 1, 0};
    cr_assert_float_eq(pow(ew_weighted_mean(&sample, opposed).standard_error, 2),
                       fmax(variance_by(first, opposed), variance_by(second, opposed)), 1e-12);
    cr_assert(isnan(
        ew_weighted_mean(&sample, (double[]){1, NAN, 2, NAN, 3, NAN, 4, NAN}).standard_error));
}

Test(inference, critical_values_match_the_tables) {
    const double known[][3] = {{0.95, 1, 12.7062},
                               {0.95, 30, 2.0423},
                               {0.99, 60, 2.6603},
                               {0.9, 120, 1.6577},
                               {0.95, INFINITY, 1.96}};
    for (int64_t k = 0; k < EW_COUNT(known); k++)
        cr_assert_float_eq(ew_critical_value(known[k][0], known[k][1]), known[k][2], 1e-4);
    cr_assert(ew_critical_value(0.95, 4.5) < 2.7764 && ew_critical_value(0.95, 4.5) > 2.5706);
}

static double p_value_of(estimate_set set) {
    double p_value;
    cr_assert_eq(test_equality(test_host(), &set, &p_value), EW_OK);
    return p_value;
}

Test(inference, equality_is_tested_by_t_and_chi_squared_in_their_cases) {
    /* Two estimates of 5 degrees each, whose gap is Student's 5% point for 10. */
    cr_assert_float_eq(p_value_of((estimate_set){2, (double[]){0, 2.228139}, (double[]){5, 5},
                                                 (double[]){0.5, 0, 0, 0.5}, INFINITY}),
                       0.05, 1e-6);
    /* On two degrees of freedom, the tail of chi squared is exp(-x / 2). */
    const double values[] = {-0.5, 0, 0.5}, many[] = {1e9, 1e9, 1e9};
    cr_assert_float_eq(p_value_of((estimate_set){3, values, many,
                                                 (double[]){1, 0, 0, 0, 1, 0, 0, 0, 1}, INFINITY}),
                       exp(-0.25), 1e-4);
    cr_assert(isnan(
        p_value_of((estimate_set){3, values, many, (double[]){1, 0, 0, 0, 1, 0, 0, 0, 1}, 1})));
}
