#include "study.h"

/* The effect is 1. `rich` raises the chance of treatment from 0.3 to 0.7, and the outcome by 1. */
static void confounded(ew_random *random, person *row) {
    row->t = ew_random_uniform(random) < 0.3 + 0.4 * row->rich;
    row->y = row->t + row->rich + row->x + ew_random_normal(random);
}

/* Within an arm its variance is 0.21, beside noise of 1. The weights' mean square is 1 / 0.21 with
 * it, and 4 without. */
static const double RICH_OUTCOME_SHARE = 0.21 / 1.21, RICH_TREATMENT_SHARE = 1 - 4 * 0.21;

Test(sensitivity, bounds_follow_the_formula_and_reach_the_truth) {
    analyse(write_study(confounded, 6000), "treatment: t, covariates: [x, noise]",
            text("estimators: {s: {use: sensitivity, with: {outcome_share: %g, treatment_share: "
                 "%g}}, none: {use: sensitivity, with: {outcome_share: 0}}}",
                 RICH_OUTCOME_SHARE, RICH_TREATMENT_SHARE));
    const estimate effect = estimate_of("aipw,,1,1,all,effect");
    const estimate lower = estimate_of("s,,1,1,all,lower_bound");
    cr_assert_gt(effect.low, 1.25);
    assert_holds(lower, 1, 0.15);
    cr_assert_float_eq(estimate_of("s,,1,1,all,upper_bound").value - lower.value, 0.8, 0.03);
    cr_assert_float_eq(estimate_of("none,,1,1,all,lower_bound").value, effect.value, 1e-4);

    const double f = effect.value / (1.1 * 2);
    cr_assert_float_eq(estimate_of("s,,1,1,all,robustness_value").value,
                       (sqrt(pow(f, 4) + 4 * f * f) - f * f) / 2, 0.01);
}

Test(sensitivity, the_robustness_value_brings_a_bound_to_zero) {
    const char *path = write_study(confounded, 500);
    analyse(path, "treatment: t", "estimators: {s: {use: sensitivity}}");
    const double share = estimate_of("s,,1,1,all,robustness_value").value;
    analyse(path, "treatment: t",
            text("estimators: {s: {use: sensitivity, with: {outcome_share: %.9g, treatment_share: "
                 "%.9g}}}",
                 share, share));
    cr_assert_float_eq(estimate_of("s,,1,1,all,lower_bound").value, 0, 1e-4);
}

Test(sensitivity, a_covariate_has_its_true_shares_with_or_without_a_refit) {
    const char *path = write_study(confounded, 6000);
    for (int refit = 0; refit < 2; refit++) {
        const outcome run =
            analyse(path, "treatment: t",
                    text("estimators: {s: {use: sensitivity, with: {benchmarks: [%s]}}}",
                         refit ? "rich, noise" : ""));
        cr_assert(!strstr(run.err, "warning"), "%s", run.err);
        cr_assert_float_eq(estimate_of("s,,1,1,rich,outcome_share").value, RICH_OUTCOME_SHARE,
                           0.03);
        cr_assert_float_eq(estimate_of("s,,1,1,rich,treatment_share").value, RICH_TREATMENT_SHARE,
                           0.03);
        assert_contains(last_report(), "a hidden confounder would have to explain");
        assert_contains(last_report(), "The strongest measured one, &#39;rich&#39;");
        assert_contains(last_report(), "What a hidden confounder could do");
    }
    cr_assert_lt(estimate_of("s,,1,1,noise,outcome_share").value, 0.005);
    cr_assert_lt(estimate_of("s,,1,1,noise,treatment_share").value, 0.005);
}

/* The effect is 2 for the rich, and 0 for the rest. The rich are mostly treated, count thrice, and
 * may lack an outcome. */
static void uneven(ew_random *random, person *row) {
    confounded(random, row);
    row->y += row->t * (2 * row->rich - 1);
    row->y = row->rich && row->number % 3 == 0 ? NAN : row->y;
    row->w = 1 + 2 * row->rich;
    row->site = floor((double)row->number / 50);
}

Test(sensitivity, bounds_surround_the_effect_of_the_same_target_and_design) {
    static const char *const targets[] = {"all", "treated", "overlap"};
    const char *path = write_study(uneven, 1500);
    for (int64_t k = 0; k < EW_COUNT(targets); k++) {
        analyse(path, "treatment: t, weights: w, cluster: site",
                text("estimators: {a: {use: aipw, with: {target: %s}}, s: {use: sensitivity, with: "
                     "{target: %s, outcome_share: 0}}}",
                     targets[k], targets[k]));
        const estimate effect = estimate_of("a,,1,1,all,effect");
        const estimate bound = estimate_of("s,,1,1,all,upper_bound");
        cr_assert_float_eq(bound.value, effect.value, 1e-4, "%s", targets[k]);
        cr_assert_float_eq(bound.standard_error / effect.standard_error, 1, 0.1, "%s", targets[k]);
        assert_holds(bound, k == 1 ? 1.75 : 1.5, 0.5);
    }
}

static void three_arms(ew_random *random, person *row) {
    row->t = (double)ew_random_below(random, 2) + row->rich;
    row->y = 10 * row->t * row->t + 3 * row->rich - 2 * row->x;
}

Test(sensitivity, a_regression_finds_each_coefficient) {
    analyse(write_study(three_arms, 200), "treatment: t",
            "estimators: {s: {use: sensitivity, with: {adjust: regression}}}");
    cr_assert_float_eq(estimate_of("s,,1,1,all,coefficient").value, 10, 1e-4);
    cr_assert_float_eq(estimate_of("s,,1,2,all,coefficient").value, 40, 1e-4);
    cr_assert_gt(estimate_of("s,,1,2,all,robustness_value").value, 0.999);
}

Test(sensitivity, bad_options_are_refused) {
    static const char *const faults[][2] = {
        {"outcome_share: 1.5", "outcome_share"},
        {"treatment_share: -0.1", "treatment_share"},
        {"treatment_share: 1", "must be below 1"},
        {"benchmarks: [y]", "'y', which is not among the covariates"}};
    const char *path = write_study(confounded, 100);
    for (int64_t k = 0; k < EW_COUNT(faults); k++)
        assert_refused(
            try_study(path, "treatment: t",
                      text("estimators: {s: {use: sensitivity, with: {%s}}}", faults[k][0])),
            faults[k][1]);
}

Test(sensitivity, init_proposes_it) {
    const outcome made =
        ELSEWISE("init", write_study(confounded, 100), "--treatment", "t", "--outcome", "y");
    assert_contains(made.out, "\nestimators:\n  sensitivity: {use: sensitivity}");
    cr_assert(!strstr(made.out, "instrumental") && !strstr(made.out, "dose_response"));
}

Test(sensitivity, darfur) {
    run_published("darfur", "darfur.csv", "estimators.hidden.with.benchmarks=[]");
    assert_holds(estimate_of("aipw,,1,1,all,effect"), 0.0973, 0.12);
    /* Only 84 villages have both arms. The regression's own interval for this is 0.137 wide. */
    assert_holds(estimate_of("hidden,,1,1,all,robustness_value"), 0.139, 0.145);
    const estimate coefficient = estimate_of("published,,1,1,all,coefficient");
    cr_assert_float_eq(coefficient.value, 0.0973, 5e-4); /* by villages' means, not their flags */
    cr_assert_float_eq(coefficient.standard_error, 0.0233, 3e-3); /* ours is a robust one */
    cr_assert_float_eq(estimate_of("published,,1,1,all,robustness_value").value, 0.139, 1e-3);
    cr_assert_float_eq(estimate_of("published,,1,1,all,robustness_value").low, 0.076, 0.01);
}
