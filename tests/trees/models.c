/* What `bart` and `boosting` learn. */
#include "world.h"

#include "base/scope.h"

#include <elsewise/sdk/covariates.h>
#include <elsewise/sdk/random.h>
#include <math.h>

static double logistic(double log_odds) {
    return 1 / (1 + exp(-log_odds));
}

static double three_arms(const float *x, const int32_t *arm) {
    return sin(2.0 * x[0]) + (*arm == 1) * (1.0 + x[1]) - (*arm == 2) * 2.0 * (x[0] > 0);
}

static double three_flags(const float *x, const int32_t *flags) {
    return x[0] + 2.0 * flags[0] * flags[1] - flags[2] * (x[1] > 0);
}

static double risk(const float *x, const int32_t *arm) {
    return logistic(x[0] - 0.5 * x[1] * x[1] + 1.5 * *arm);
}

static double smooth_and_skewed(const float *x, const int32_t *arm) {
    return x[0] + 0.5 * x[1] * x[1] + logf(x[2]) + *arm;
}

static double separated(const float *x, const int32_t *arm) {
    (void)arm;
    return x[0] > 0.5 && x[2] < 1;
}

static double flat(const float *x, const int32_t *arm) {
    (void)x;
    (void)arm;
    return 0.4;
}

static const world arms = {
    .rows = 1000, .features = 4, .treatments = 3, .mean = three_arms, .noise = 0.5};
static const char *const quick = "{trees: 50, kept: 200}";

static double error_after(const char *use, const char *options, world design) {
    return error_of(fit_model(use, options, simulate(design), 1), design);
}

static void assert_both_learn(world design, double limit) {
    const double errors[] = {error_after("bart", quick, design),
                             error_after("boosting", "{}", design)};
    cr_assert(errors[0] < limit && errors[1] < limit, "bart %g, boosting %g", errors[0], errors[1]);
}

Test(both, learn_several_arms) {
    assert_both_learn(arms, 0.3);
}

Test(both, learn_bundles) {
    assert_both_learn((world){1000, 4, 3, .bundle = 1, .mean = three_flags, .noise = 0.5}, 0.25);
}

Test(both, learn_probabilities) {
    assert_both_learn((world){2000, 4, 2, .binary = 1, .mean = risk}, 0.07);
}

/* Each has its own limit, since a quick bart errs by 0.11 here, and boosting by 0.045. */
Test(both, find_total_separation) {
    const world design = {2000, 4, 1, .binary = 1, .mean = separated};
    cr_assert_lt(error_after("bart", quick, design), 0.125);
    cr_assert_lt(error_after("boosting", "{}", design), 0.09);
}

Test(both, give_a_constant_outcome_back) {
    assert_both_learn((world){5, 0, 1, .mean = flat}, 1e-12);
    assert_both_learn((world){12, 30, 2, .mean = flat}, 1e-12);
}

static void assert_only_units_change(const char *use, const char *options) {
    const ew_rows *rows = simulate(arms);
    ew_rows scaled = *rows;
    double *outcomes = EW_NEW(test_host(), double, rows->count);
    for (int64_t i = 0; i < rows->count; i++)
        outcomes[i] = 1e6 * rows->outcomes[i];
    scaled.outcomes = outcomes;
    const double *small = predict_arms(fit_model(use, options, rows, 1), rows, 1);
    const double *large = predict_arms(fit_model(use, options, &scaled, 1), rows, 1);
    for (int64_t i = 0; i < 3 * rows->count; i++)
        cr_assert_float_eq(large[i] / 1e6, small[i], 1e-9);
}

Test(both, ignore_the_outcomes_units) {
    assert_only_units_change("bart", quick);
    assert_only_units_change("boosting", "{}");
}

Test(bart, few_draws_have_the_mean_of_all) {
    const ew_rows *rows = simulate(arms);
    const ew_fit *fit = fit_model("bart", quick, rows, 1);
    const double *best = predict_arms(fit, rows, 1), *draws = predict_arms(fit, rows, 2);
    for (int64_t i = 0; i < 3 * rows->count; i++) {
        cr_assert_float_eq((draws[2 * i] + draws[2 * i + 1]) / 2, best[i], 1e-9);
        cr_assert_neq(draws[2 * i], draws[2 * i + 1]);
    }
}

Test(bart, chains_are_pooled_and_differ) {
    const ew_rows *rows = simulate(arms);
    ew_draws one, two;
    try_predict(fit_model("bart", "{trees: 20, kept: 5}", rows, 1), rows, 5, &one);
    try_predict(fit_model("bart", "{trees: 20, kept: 5, chains: 2}", rows, 1), rows, 10, &two);
    for (int j = 0; j < 5; j++) {
        cr_assert_eq(two.noise[j], one.noise[j]);
        cr_assert_neq(two.noise[5 + j], one.noise[j]);
        cr_assert_float_eq(two.mean[j] - two.mean[0], one.mean[j] - one.mean[0], 1e-5);
    }
}

static double treatment_alone(const float *x, const int32_t *treatment) {
    (void)x;
    return 2 * treatment[0];
}

Test(bart, many_rows_are_shared_between_threads_without_changing_the_fit) {
    const world design = {140000, 3, 2, .mean = treatment_alone, .noise = 0.5};
    const ew_rows *rows = simulate(design);
    const char *options = "{trees: 10, burn_in: 50, kept: 5}";
    const double alone = error_of(fit_model("bart", options, rows, 1), design);
    pool_set_limit(&runtime_of(test_host())->threads, 2);
    const ew_fit *shared = fit_model("bart", options, rows, 1);
    cr_assert_eq(error_of(shared, design), alone);
    cr_assert_lt(alone, 0.02);
    ew_draws draws;
    cr_assert_eq(try_predict(shared, rows, 1, &draws), EW_OK);
    cr_assert_float_eq(draws.noise[0], 0.5, 0.005);
}

Test(bart, quantile_cuts_suit_a_skewed_covariate) {
    const world design = {1000, 3, 2, .mean = smooth_and_skewed, .noise = 0.5};
    cr_assert_lt(error_after("bart", "{trees: 50, kept: 200, spacing: quantile}", design),
                 0.7 * error_after("bart", quick, design));
}

/* Treatment and outcome both follow the sum of many covariates, and the treatment does nothing. */
static double bias_under_confounding(const char *options) {
    enum { ROWS = 500, FEATURES = 20 };
    ew_rows rows = *simulate((world){ROWS, FEATURES, 2, .mean = flat, .noise = 1});
    int32_t treatments[ROWS];
    double outcomes[ROWS], bias = 0;
    for (int64_t i = 0; i < ROWS; i++) {
        double sum = 0;
        for (int64_t j = 4; j < FEATURES; j++)
            sum += rows.covariates[i * FEATURES + j] / 4;
        treatments[i] = sum + 0.7 * sin(1000.0 * i) > 0;
        outcomes[i] = rows.outcomes[i] + 3 * sum;
    }
    rows.treatments = treatments;
    rows.outcomes = outcomes;
    const double *means = predict_arms(fit_model("bart", options, &rows, 1), &rows, 1);
    for (int64_t i = 0; i < ROWS; i++)
        bias += (means[2 * i + 1] - means[2 * i]) / ROWS;
    return fabs(bias);
}

Test(bart, the_propensity_column_lessens_confounding) {
    const double with = bias_under_confounding("{kept: 300, propensity: on}");
    const double without = bias_under_confounding("{kept: 300}");
    cr_assert_lt(with, 0.7 * without, "%g against %g", with, without);
}

Test(boosting, shrinks_to_a_constant_in_a_randomised_trial) {
    double total = 0;
    for (uint64_t seed = 0; seed < 20; seed++) {
        const world trial = {445, 8, 1, .binary = 1, .mean = flat, .seed = seed};
        const double error = error_after("boosting", "{}", trial);
        cr_assert_lt(error, 0.09);
        total += error;
    }
    cr_assert_lt(total / 20, 0.045, "%g", total / 20); /* the sample's own mean errs by 0.02 */
}

Test(boosting, follows_smooth_trends_on_few_rows_better_than_trees_alone) {
    const world design = {500, 5, 2, .mean = smooth_and_skewed, .noise = 1};
    const double error = error_after("boosting", "{}", design);
    cr_assert_lt(error, 0.34);
    cr_assert_lt(error,
                 0.8 * error_after("bart", "{trees: 50, kept: 200, spacing: quantile}", design),
                 "%g", error);
}

Test(boosting, trees_find_what_the_start_cannot_among_many_rows) {
    const world design = {90001, 3, 3, .bundle = 1, .mean = three_flags, .noise = 0.5};
    const double error = error_after("boosting", "{rounds: 30}", design);
    cr_assert_lt(error, 0.065);
    cr_assert_lt(error, 0.5 * error_after("boosting", "{rounds: 0}", design), "%g", error);
}

static double oblique(const float *x, const int32_t *arm) {
    return 1.5 * sin(0.9 * (x[0] + x[1] - x[3])) + fabs((double)x[4] - x[5]) + *arm;
}

/* A sum of curves in single columns, and their products, errs by 0.7. */
Test(boosting, follows_curves_along_mixes_of_columns) {
    cr_assert_lt(error_after("boosting", "{}", (world){1000, 7, 2, .mean = oblique, .noise = 1}),
                 0.33);
}

static double saddle(const float *x, const int32_t *arm) {
    double sum = x[38] * x[39] + (double)*arm;
    for (int j = 3; j < 30; j++)
        sum += x[j] / 3;
    return sum;
}

Test(boosting, finds_a_product_of_columns_that_have_no_effect_alone) {
    const world design = {3000, 40, 2, .mean = saddle, .noise = 1};
    cr_assert_lt(error_after("boosting", "{rounds: 0}", design), 0.3);
}

static double corner(const float *x, const int32_t *arm) {
    return 3.0 * (x[70] > 0 && x[90] > 0 && x[5] > -0.5) + *arm;
}

Test(boosting, keeps_the_columns_that_matter_on_its_shortlist) {
    const world design = {2000, 100, 2, .mean = corner, .noise = 0.5};
    cr_assert_lt(error_after("boosting", "{}", design), 0.35);
}

static double either_rule(const float *x, const int32_t *arm) {
    return 2.5 * ((x[0] > 0.3 && x[1] < 0.5) || (x[3] > 0.5 && x[4] > -0.5)) + *arm;
}

Test(hinges, find_either_of_two_rules) {
    const world design = {3000, 6, 2, .mean = either_rule, .noise = 0.5};
    cr_assert_lt(error_after("hinges", "{}", design), 0.25);
}

/* Of 40 levels, two in three gain 1 and the others lose it. */
Test(bart, splits_on_sets_of_levels) {
    enum { LEVELS = 40, ROWS = 1200 };
    ew_random random = ew_random_from(1);
    const char *file = "level,t,y\n";
    for (int i = 0; i < ROWS; i++) {
        const int level = i % LEVELS, t = (int)ew_random_below(&random, 2);
        file = text("%sl%02d,%d,%.3f\n", file, level, t,
                    t * (level % 3 ? 1 : -1) + ew_random_normal(&random));
    }
    const ew_rows *rows =
        load_data("csv",
                  text("{path: %s, treatment: t, outcome: y}", write_text("levels.csv", file)), 1)
            ->train->rows;
    double errors[2] = {0};
    for (int sets = 0; sets < 2; sets++) {
        const char *options = text("{trees: 50, kept: 200, level_sets: %s}", sets ? "on" : "off");
        const double *means = predict_arms(fit_model("bart", options, rows, 1), rows, 1);
        for (int64_t i = 0; i < rows->count; i++) {
            const char *name =
                ew_feature_at(rows->schema, ew_level_among(rows, i, 0, LEVELS))->level;
            const double truth = strtol(name + 1, NULL, 10) % 3 ? 1 : -1;
            errors[sets] += pow(means[2 * i + 1] - means[2 * i] - truth, 2) / (double)rows->count;
        }
    }
    cr_assert(errors[1] < 0.25 && errors[1] < errors[0] / 2, "%g, %g", errors[1], errors[0]);
}
