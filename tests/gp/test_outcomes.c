/* Outcomes that are skewed or rare, and rows with weights or clusters. */
#include "world.h"

#include <elsewise/sdk/random.h>
#include <elsewise/sdk/rows.h>
#include <math.h>

#define QUICK_SPLINES "{use: splines, with: {chains: 2, burn_in: 30, kept: 25}}"

static const char *const quick_auto =
    "{folds: 2, arm_defaults: [{use: gp, with: {steps: 2, index: off}}, " QUICK_SPLINES "]}";

static double growth(const float *x, int32_t arm) {
    return exp(0.7 * x[0] + 0.5 * arm);
}

static double nothing(const float *x, int32_t arm) {
    (void)x, (void)arm;
    return 0;
}

/* A copy of a world's rows, with room for other outcomes. */
static ew_rows sample_with(world spec, double **outcomes) {
    ew_rows rows = *sample(spec);
    rows.outcomes = *outcomes = EW_NEW(test_host(), double, rows.count);
    return rows;
}

/* The mean times a lognormal of mean 1, or with `chance` of being anything but zero. */
static ew_rows amounts(world spec, double spread, double chance) {
    double *outcomes;
    const ew_rows rows = sample_with(spec, &outcomes);
    ew_random random = ew_random_from(7);
    for (int64_t row = 0; row < rows.count; row++) {
        const double mean = spec.truth(rows.covariates + row * spec.columns, rows.treatments[row]);
        outcomes[row] = mean * exp(spread * (ew_random_normal(&random) - spread / 2));
        outcomes[row] *= (ew_random_uniform(&random) < chance) / chance;
    }
    return rows;
}

static double mean_of_arm(const ew_fit *fit, const ew_rows *rows, int32_t arm) {
    const double *means = predict_arms(fit, rows, 1);
    double sum = 0;
    for (int64_t row = 0; row < rows->count; row++)
        sum += means[2 * row + arm];
    return sum / rows->count;
}

/* The effects of `growth` have a root mean square of 1.06. */
Test(skewed, the_log_link_follows_an_effect_that_multiplies) {
    const world spec = {growth, 1000, 2, 2, 1, 1};
    const ew_rows rows = amounts(spec, 0.5, 1);
    cr_expect_lt(score(fit_model("gp", "{link: log, steps: 4}", &rows, 1), spec).error, 0.3);
    cr_expect_lt(score(fit_model("splines", "{link: log, chains: 2}", &rows, 1), spec).error, 0.3);
}

Test(skewed, two_parts_follow_an_amount_that_is_mostly_zero) {
    const world spec = {growth, 3000, 2, 2, 1, 2};
    const ew_rows rows = amounts(spec, 1, 0.4);
    const scores found =
        score(fit_model("two_part", "{base: [" QUICK_SPLINES "]}", &rows, 1), spec);
    cr_expect_lt(found.error, 0.4);
    cr_expect_gt(found.coverage, 0.8);
}

Test(skewed, two_parts_see_an_effect_that_only_lengthens_the_tail) {
    double *outcomes;
    const ew_rows rows = sample_with((world){nothing, 2000, 0, 2, 1, 3}, &outcomes);
    ew_random random = ew_random_from(1);
    for (int64_t row = 0; row < rows.count; row++)
        outcomes[row] = exp((rows.treatments[row] ? 1.2 : 0.5) * ew_random_normal(&random));
    const ew_fit *fit = fit_model("two_part", "{}", &rows, 1);
    cr_expect_float_eq(mean_of_arm(fit, &rows, 0), exp(0.125), 0.1);
    cr_expect_float_eq(mean_of_arm(fit, &rows, 1), exp(0.72), 0.25);
}

Test(skewed, two_parts_subtract_negative_amounts) {
    const world spec = {constant_effect, 1000, 2, 2, 1, 4};
    const ew_rows *rows = sample(spec);
    const ew_fit *fit = fit_model("two_part", "{base: [" QUICK_SPLINES "]}", rows, 1);
    cr_expect_float_eq(mean_of_arm(fit, rows, 1) - mean_of_arm(fit, rows, 0), 2, 0.3);
}

Test(skewed, auto_is_not_led_by_a_long_tail) {
    const world spec = {growth, 1200, 2, 2, 1, 5};
    const ew_rows rows = amounts(spec, 1.2, 1);
    cr_expect_lt(score(fit_model("auto", quick_auto, &rows, 1), spec).error, 0.4);
}

Test(skewed, auto_keeps_the_effect_beside_a_stray_outcome) {
    const world spec = {constant_effect, 600, 2, 2, 1, 6};
    ew_rows rows = *sample(spec);
    double *outcomes = EW_NEW(test_host(), double, rows.count);
    rows.outcomes = memcpy(outcomes, rows.outcomes, rows.count * sizeof(double));
    outcomes[10] = -9999;
    for (uint64_t seed = 1; seed <= 4; seed++) {
        const double error = score(fit_model("auto", quick_auto, &rows, seed), spec).error;
        cr_expect_lt(error, 0.4, "%g", error);
    }
}

/* bart's prior is centred on even odds, so alone it overstates a small arm's rare outcome. */
Test(arm_means, end_within_a_standard_error_of_the_doubly_robust_ones) {
    double *outcomes;
    ew_rows rows = sample_with((world){nothing, 2000, 4, 2, 0, 7}, &outcomes);
    int32_t *arms = EW_NEW(test_host(), int32_t, rows.count);
    for (int64_t row = 0; row < rows.count; row++) {
        arms[row] = row % 10 != 0;
        outcomes[row] = arms[row] ? row % 10 == 1 : row % 1000 == 0;
    }
    rows.treatments = arms;
    const char *trees = "{trees: 10, kept: 50, burn_in: 50, k: 20}";
    cr_expect_gt(mean_of_arm(fit_model("bart", trees, &rows, 1), &rows, 0), 0.05);
    const char *members = text(
        "{members: [{use: bart, with: %s}, {use: bart, with: %s}], held_out: 1}", trees, trees);
    cr_expect_lt(mean_of_arm(fit_model("auto", members, &rows, 1), &rows, 0),
                 0.01 + 1.5 * sqrt(0.01 / 200));
}

/* Half the rows respond to the treatment, and stand for four times as many people as the rest. */
static void expect_weighted_effect(const char *use, const char *options, double noise) {
    double *outcomes, *weights = EW_NEW(test_host(), double, 1200);
    ew_rows rows = sample_with((world){nothing, 1200, 1, 2, noise, 8}, &outcomes);
    for (int64_t row = 0; row < rows.count; row++) {
        weights[row] = row % 2 ? 1.6 : 0.4;
        outcomes[row] = row % 2 ? rows.treatments[row] : row % 8 == 0;
    }
    rows.weights = weights;
    const ew_fit *fit = fit_model(use, options, &rows, 1);
    cr_expect_float_eq(mean_of_arm(fit, &rows, 1) - mean_of_arm(fit, &rows, 0), 0.8, 0.05, "%s",
                       use);
}

Test(weights, decide_the_effect) {
    for (int noise = 0; noise <= 1; noise++) {
        expect_weighted_effect("gp", "{steps: 2}", noise);
        expect_weighted_effect("splines", "{chains: 1}", noise);
        expect_weighted_effect("bart", "{trees: 20, kept: 100}", noise);
        expect_weighted_effect("auto", quick_auto, noise);
    }
    expect_weighted_effect("two_part", "{base: [" QUICK_SPLINES "]}", 1);
}

/* With nearly all the weight on a tenth of the rows, an effect is as sure as from those alone. */
Test(weights, widen_intervals_by_their_design_effect) {
    const world spec = {nothing, 2000, 0, 2, 1, 9};
    ew_rows rows = *sample(spec);
    double *weights = EW_NEW(test_host(), double, rows.count);
    for (int64_t row = 0; row < rows.count; row++)
        weights[row] = row % 10 ? 0.01 : 9.91;
    rows.weights = weights;
    const double error = 2 / sqrt(200);
    cr_expect_float_eq(score(fit_model("gp", "{}", &rows, 1), spec).width, error, 0.3 * error);
    cr_expect_float_eq(score(fit_model("splines", "{}", &rows, 1), spec).width, error, 0.3 * error);
    cr_expect_float_eq(score(fit_model("bart", "{trees: 20}", &rows, 1), spec).width, error,
                       0.3 * error);
}

/* Forty villages are treated whole, and differ as much as people do within them. */
Test(clusters, widen_the_interval_of_an_effect_that_whole_clusters_get) {
    enum { VILLAGES = 40 };
    const world spec = {nothing, 1000, 1, 2, 1, 10};
    double *outcomes;
    ew_rows rows = sample_with(spec, &outcomes);
    int32_t *clusters = EW_NEW(test_host(), int32_t, 2 * rows.count), *arms = clusters + rows.count;
    ew_random people = ew_random_from(1);
    for (int64_t row = 0; row < rows.count; row++) {
        clusters[row] = (int32_t)(row % VILLAGES);
        arms[row] = clusters[row] % 2;
        ew_random village = ew_random_from(100 + clusters[row]);
        outcomes[row] = ew_random_normal(&village) + ew_random_normal(&people);
    }
    rows.clusters = clusters;
    rows.treatments = arms;
    const double error = 2 / sqrt(VILLAGES);
    cr_expect_float_eq(score(fit_model("splines", "{}", &rows, 1), spec).width, error,
                       0.35 * error);
    cr_expect_float_eq(score(fit_model("constant", "{}", &rows, 1), spec).width, error,
                       0.35 * error);
    cr_expect_gt(score(fit_model("linear", "{}", &rows, 1), spec).width, 0.8 * error);
    const ew_fit *pooled = fit_model("auto", "{members: [gp, bart]}", &rows, 1);
    cr_expect_float_eq(score(pooled, spec).width, error, 0.35 * error);
}

Test(clusters, draw_a_warning_only_for_intervals_that_ignore_them) {
    const char *table = "g,x,t,y\n";
    for (int i = 0; i < 120; i++)
        table = text("%s%d,%d,%d,%d\n", table, i % 30, i % 7, i % 2, i % 7 + i % 5);
    write_text("groups.csv", table);
    const char *results = run_pipeline(
        "version: 1\naipw: off\n"
        "dataset: {use: csv, with: {path: groups.csv, treatment: t, outcome: y, cluster: g}}\n"
        "models: {a: {use: gp}, b: {use: linear}, c: {use: boosting},\n"
        "         d: {use: hinges, sampler: {use: bootstrap}}}\n");
    const char *report = read_file(text("%s/report.html", results), NULL);
    assert_contains(report, "intervals of gp may ignore the clusters");
    const char *const silent[] = {"linear", "boosting", "hinges"};
    for (int64_t i = 0; i < EW_COUNT(silent); i++)
        cr_expect_null(strstr(report, text("intervals of %s may", silent[i])), "%s", silent[i]);
}
