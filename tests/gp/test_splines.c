#include "world.h"

#include "../../plugins/models/basis/splines/regression.h"

#include <elsewise/sdk/rows.h>
#include <math.h>

static const char *const quick = "{chains: 2, burn_in: 40, kept: 25}";

static double ruled(const float *x, int32_t arm) {
    return 1.5 * (x[0] > 0.3) - 1 + arm * 2.5 * (x[1] > 0 && x[2] < 0.5);
}

static void fill_normal(ew_random *random, int64_t count, float *values) {
    for (int64_t i = 0; i < count; i++)
        values[i] = (float)ew_random_normal(random);
}

Test(regression, updates_agree_with_a_fresh_solve) {
    enum { ROWS = ROW_GROUP, CAPACITY = 6 };
    regression fit;
    ew_random random = ew_random_from(1);
    cr_assert_eq(regression_new(test_host(), ROWS, CAPACITY, &fit), EW_OK);
    fill_normal(&random, ROWS, fit.response);
    fill_normal(&random, ROWS, regression_column(&fit, 0));
    fit.prior_precisions[fit.width++] = 1;
    cr_assert_eq(regression_solve(test_host(), &fit), EW_OK);
    const int64_t replaced[] = {NO_COLUMN, NO_COLUMN, 1, NO_COLUMN, NO_COLUMN, 0};
    for (int64_t i = 0; i < EW_COUNT(replaced); i++) {
        fill_normal(&random, ROWS, regression_column(&fit, fit.width));
        const candidate judged = regression_judge(&fit, 0.5 + i, replaced[i]);
        regression_accept(&fit, judged, replaced[i]);
        const int64_t place = replaced[i] == NO_COLUMN ? fit.width - 1 : replaced[i];
        cr_expect_float_eq(judged.gain, regression_worth(&fit, place), 1e-9);
    }
    regression_remove(&fit, 1);
    double means[CAPACITY], covariance[CAPACITY * CAPACITY];
    memcpy(means, fit.means, sizeof means);
    memcpy(covariance, fit.covariance, sizeof covariance);
    cr_assert_eq(regression_solve(test_host(), &fit), EW_OK);
    cr_assert_eq(fit.width, 4);
    for (int64_t i = 0; i < fit.width; i++) {
        cr_expect_float_eq(means[i], fit.means[i], 1e-6);
        for (int64_t at = i * CAPACITY; at < i * CAPACITY + fit.width; at++)
            cr_expect_float_eq(covariance[at], fit.covariance[at], 1e-6);
    }
}

Test(splines, finds_a_rule) {
    const world spec = {ruled, 1000, 5, 2, 1, 1};
    const scores found = score(fit_model("splines", quick, sample(spec), 1), spec);
    cr_expect_lt(found.error, 0.35);
    cr_expect_gt(found.coverage, 0.85);
}

Test(splines, finds_a_rule_in_a_binary_outcome) {
    const world spec = {ruled, 1500, 4, 2, 0, 2};
    const scores found = score(fit_model("splines", quick, sample(spec), 1), spec);
    cr_expect_lt(found.error, 0.4 * found.spread);
}

static double oblique(const float *x, int32_t arm) {
    return x[3] + arm * 2 * sin(1.2 * x[0] + x[1] - x[2]);
}

Test(splines, follows_a_curve_along_a_mix_of_columns) {
    const world spec = {oblique, 1500, 5, 2, 1, 6};
    double error = 0;
    for (uint64_t seed = 1; seed <= 4; seed++)
        error += score(fit_model("splines", "{}", sample(spec), seed), spec).error / 4;
    cr_expect_lt(error, 0.35, "%g", error);
}

Test(splines, finds_no_variation_in_a_constant_effect) {
    const world spec = {constant_effect, 1000, 5, 2, 1, 3};
    const scores found = score(fit_model("splines", quick, sample(spec), 1), spec);
    cr_expect_lt(found.spread, 0.08);
    cr_expect_lt(found.error, 0.2);
}

Test(splines, is_all_but_exact_without_noise) {
    const world spec = {constant_effect, 400, 2, 2, 1e-9, 4};
    cr_expect_lt(score(fit_model("splines", quick, sample(spec), 1), spec).error, 0.02);
}

/* The step in the effect is 2 standard errors in the first sample of the burn-in, and 9 in all. */
static double faintly_ruled(const float *x, int32_t arm) {
    return 1.5 * (x[0] > 0.3) + arm * 0.2 * (x[1] > 0);
}

Test(splines, finds_what_only_all_of_many_rows_show) {
    const world spec = {faintly_ruled, 34000, 3, 2, 1, 5};
    cr_expect_lt(score(fit_model("splines", quick, sample(spec), 1), spec).error, 0.05);
}
