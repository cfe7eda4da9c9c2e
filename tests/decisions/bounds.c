/* `predict --gamma`, and the policy `fragile`. */
#include "world.h"

#include <elsewise/sdk/decision.h>
#include <math.h>

enum { ROWS = 4000 };

static double sloped(person who, int arm) {
    return 0.8 * arm * who.x;
}

static double gently_sloped(person who, int arm) {
    return 0.1 * arm * who.x;
}

/* The densities at the quantiles are from R: dnorm(qnorm(gamma / (gamma + 1))). */
Test(bounds, of_one_arm_follow_the_formulas) {
    static const double densities[][2] = {{1, 0.3989423}, {2, 0.3635998}, {99, 0.02665214}};
    const ew_schema continuous = {0}, binary = {.outcome_kind = EW_OUTCOME_BINARY};
    double low, high;
    for (int64_t k = 0; k < EW_COUNT(densities); k++) {
        const double gamma = densities[k][0];
        const double shift = 0.75 * (gamma - 1 / gamma) * 3 * densities[k][1];
        ew_outcome_bounds(&continuous, (ew_arm_outcome){10, 3, 0.25}, gamma, &low, &high);
        cr_assert_float_eq(low, 10 - shift, 1e-5);
        cr_assert_float_eq(high, 10 + shift, 1e-5);
    }
    ew_outcome_bounds(&binary, (ew_arm_outcome){0.2, 0.4, 0.25}, 2, &low, &high);
    cr_assert_float_eq(low, 0.25 * 0.2 + 0.75 * 0.1, 1e-12);
    cr_assert_float_eq(high, 0.25 * 0.2 + 0.75 * 0.4, 1e-12);
    ew_outcome_bounds(&binary, (ew_arm_outcome){0.9, 0.3, 0.5}, 3, &low, &high);
    cr_assert_float_eq(low, 0.5 * 0.9 + 0.5 * 0.7, 1e-12);
    cr_assert_float_eq(high, 0.5 * 0.9 + 0.5 * (1 - 0.1 / 3), 1e-12);
}

/* With three arms the two propensities do not add up to 1, so the width depends on them. */
Test(bounds, match_the_closed_form_and_shrink_to_the_estimate) {
    const study made = make_study((world){ROWS, sloped, .arms = 3});
    const char *results = run_on(made, "", LINEAR);
    const char *lines = succeeded(ELSEWISE("predict", results, made.path, "--gamma", "2"));
    const double *effect = numbers_of(lines, "effect"), *low = numbers_of(lines, "bound_low"),
                 *high = numbers_of(lines, "bound_high");
    double error = 0;
    for (int64_t i = 0; i < (int64_t)2 * ROWS; i++) {
        const double treated = 1 / (1 + exp(-0.5 * made.people[i / 2].x));
        error += fabs((high[i] - effect[i]) / ((1 + treated / 2) * 1.5 * 0.3635998) - 1) / 2 / ROWS;
        cr_assert_float_eq(effect[i] - low[i], high[i] - effect[i], 1e-8);
    }
    cr_assert_lt(error, 0.03, "%g", error);

    lines = succeeded(ELSEWISE("predict", results, made.path, "--gamma", "1"));
    cr_assert_arr_eq(numbers_of(lines, "bound_low"), effect, sizeof(double[2 * ROWS]));
    cr_assert_arr_eq(numbers_of(lines, "bound_high"), effect, sizeof(double[2 * ROWS]));
    cr_assert(!strstr(succeeded(ELSEWISE("predict", results, made.path)), "bound_low"));
}

static double share_held(study made, const char *lines, world truth, const char *low_column,
                         const char *high_column) {
    const double *low = numbers_of(lines, low_column), *high = numbers_of(lines, high_column);
    double held = 0;
    for (int64_t i = 0; i < ROWS; i++)
        held +=
            low[i] <= truth.effect(made.people[i], 1) && truth.effect(made.people[i], 1) <= high[i];
    return held / ROWS;
}

static int64_t wrong_advice(study made, const char *results, const char *policy) {
    const char **advice = cells_of(
        succeeded(ELSEWISE("predict", results, made.path, "--policy", policy, "--reject-rate=0.3")),
        "recommendation");
    int64_t wrong = 0;
    for (int64_t i = 0; i < ROWS; i++)
        wrong += strcmp(advice[i], made.people[i].x > 0 ? "0" : "1") == 0;
    return wrong;
}

#define POLICIES "propensity: linear\npolicies: {f: fragile, e: epistemic, r: random}\n"

Test(bounds, hold_the_truth_under_a_planted_confounder_where_fragile_errs_least) {
    const world worlds[] = {{ROWS, sloped, .gamma = 2},
                            {ROWS, gently_sloped, .binary = true, .gamma = 2}};
    for (int64_t w = 0; w < EW_COUNT(worlds); w++) {
        const study made = make_study(worlds[w]);
        const char *results = run_on(made, "", LINEAR POLICIES);
        const char *lines = succeeded(ELSEWISE("predict", results, made.path, "--gamma", "2"));
        cr_assert_gt(share_held(made, lines, worlds[w], "bound_low", "bound_high"), 0.9);
        cr_assert_lt(share_held(made, lines, worlds[w], "effect_low", "effect_high"), 0.5);
        const int64_t wrong = wrong_advice(made, results, "f");
        cr_assert_lt(wrong, wrong_advice(made, results, "e"));
        cr_assert_lt(wrong, wrong_advice(made, results, "r"));
    }
}

Test(fragile, withholds_just_the_rows_whose_bounds_reach_zero_at_some_gamma) {
    for (int binary = 0; binary < 2; binary++) {
        const study made = make_study((world){ROWS, gently_sloped, .binary = binary});
        const char *results = run_on(made, "test_fraction: 0, better: lower", LINEAR POLICIES);
        const char *lines = succeeded(ELSEWISE("predict", results, made.path, "--gamma", "1.1"));
        const double *low = numbers_of(lines, "bound_low"), *high = numbers_of(lines, "bound_high");
        double doubtful = 0;
        for (int64_t i = 0; i < ROWS; i++)
            doubtful += low[i] <= 0 && high[i] >= 0;
        cr_assert(doubtful > 0.05 * ROWS && doubtful < 0.95 * ROWS);
        const char **reasons =
            cells_of(succeeded(ELSEWISE("predict", results, made.path, "--policy=f",
                                        text("--reject-rate=%.6f", doubtful / ROWS))),
                     "reason");
        for (int64_t i = 0; i < ROWS; i++)
            cr_assert_eq(*reasons[i] != 0, low[i] <= 0 && high[i] >= 0);
    }
}

Test(bounds, are_refused_with_the_remedy) {
    const char *arms = source_path("tests/v1/results/arms"),
               *rows = source_path("tests/v1/arms-rows.csv");
    assert_refused(ELSEWISE("predict", arms, rows, "--gamma", "0.9"),
                   "'--gamma' must be a number from 1");
    assert_refused(ELSEWISE("predict", source_path("tests/v1/results/bundles"),
                            source_path("tests/v1/bundles-rows.csv"), "--gamma", "2"),
                   "--gamma needs arms");
}
