/* Files with a category of many levels, with many arms, or with many columns. */
#include "world.h"

#include <elsewise/sdk/fits.h>
#include <elsewise/sdk/random.h>
#include <math.h>
#include <stdio.h>

enum { LEVELS = 300, ROWS = 3000, DRAWS = 50 };

static double leaning_of(int level) {
    return sin(level * 12.9898);
}

/* A place sways both the treatment and the outcome. The effect is 1, plus or minus `gap`. */
static const ew_rows *places(double gap) {
    FILE *file = fopen(scratch("places.csv"), "w");
    cr_assert(file);
    fputs("x,place,t,y\n", file);
    ew_random random = ew_random_from(1);
    for (int row = 0; row < ROWS; row++) {
        const int level = row % LEVELS;
        const int treated = ew_random_uniform(&random) < 0.5 + 0.3 * leaning_of(level);
        const double x = ew_random_normal(&random), effect = level % 2 ? 1 + gap : 1 - gap;
        fprintf(file, "%g,p%d,%d,%g\n", x, level, treated,
                x + 5 * leaning_of(level) + treated * effect + ew_random_normal(&random));
    }
    fclose(file);
    const char *options = "{path: '%s', treatment: t, outcome: y, test_fraction: 0}";
    return load_data("csv", text(options, scratch("places.csv")), 1)->train->rows;
}

/* The mean effect in the even places and in the odd. */
static void average_effects(const char *model, const ew_rows *rows, double averages[2]) {
    const double *draws = predict_arms(fit_model(model, "{}", rows, 1), rows, DRAWS);
    const int64_t width = rows->schema->feature_count;
    averages[0] = averages[1] = 0;
    for (int64_t row = 0; row < ROWS; row++, draws += 2 * (int64_t)DRAWS) {
        int64_t feature = 1;
        while (rows->covariates[row * width + feature] == 0)
            feature++;
        const long level = strtol(ew_feature_at(rows->schema, feature)->level + 1, NULL, 10);
        for (int draw = 0; draw < DRAWS; draw++)
            averages[level % 2] += (draws[DRAWS + draw] - draws[draw]) * 2 / (ROWS * DRAWS);
    }
}

/* The treatment's coefficient with an intercept for each place, and the true slope of x. */
static double within_places(const ew_rows *rows) {
    double shares[LEVELS] = {0}, products = 0, squares = 0;
    for (int row = 0; row < ROWS; row++)
        shares[row % LEVELS] += rows->treatments[row] * (double)LEVELS / ROWS;
    for (int64_t row = 0; row < ROWS; row++) {
        const double gap = rows->treatments[row] - shares[row % LEVELS];
        products +=
            gap * (rows->outcomes[row] - rows->covariates[row * rows->schema->feature_count]);
        squares += gap * gap;
    }
    return products / squares;
}

/* Without the places, the effect would seem to be 4. */
Test(many_levels, still_remove_their_confounding) {
    const ew_rows *rows = places(0);
    const double best = within_places(rows);
    cr_assert_float_eq(best, 1, 0.15);
    const char *const models[] = {"auto", "boosting"};
    for (int64_t i = 0; i < EW_COUNT(models); i++) {
        double averages[2];
        average_effects(models[i], rows, averages);
        cr_expect_float_eq(averages[0], best, 0.05, "%s: %g for %g", models[i], averages[0], best);
        cr_expect_float_eq(averages[1], best, 0.05, "%s: %g for %g", models[i], averages[1], best);
    }
}

Test(many_levels, may_differ_in_their_effects) {
    double averages[2];
    average_effects("auto", places(1.5), averages);
    cr_expect_gt(averages[1] - averages[0], 2, "%g and %g", averages[0], averages[1]);
}

Test(many_levels, are_known_to_a_saved_model) {
    places(0);
    const char *results = run_pipeline(
        "version: 1\naipw: off\npolicies: {novelty: {use: novelty}}\n"
        "dataset: {use: csv, with: {path: places.csv, treatment: t, outcome: y,\n"
        "                          within: []}} # which would drop p3, whose rows share one arm\n"
        "models: {boosting: {use: boosting}}\n");
    const char *asked = write_text("asked.csv", "x,place\n0,p0\n0,p1\n0,p3\n0,p4\n0,p5\n");
    const outcome predicted = ELSEWISE("predict", results, asked);
    cr_assert_eq(predicted.status, 0, "%s", predicted.err);
    const char *line = predicted.out;
    const int levels[] = {0, 1, 3, 4, 5};
    for (int64_t i = 0; i < EW_COUNT(levels); i++) {
        line = strchr(line, '\n') + 1;
        const double control = strtod(strchr(strchr(line, ',') + 1, ',') + 1, NULL);
        cr_expect_float_eq(control, 5 * leaning_of(levels[i]), 0.8, "%s", predicted.out);
    }
}

static double own_slopes(const float *x, int32_t arm) {
    return x[0] + arm * (0.2 + 0.1 * x[1]);
}

Test(many_arms, share_a_propensity_that_is_near_the_truth) {
    enum { ARMS = 12 };
    const ew_rows *rows = sample((world){own_slopes, 4000, 3, ARMS, 1, 1});
    const ew_propensity *fitted;
    double *chances = EW_NEW(test_host(), double, ARMS * rows->count);
    cr_assert_eq(ew_propensity_fit(test_host(), component("boosting", "{}"), rows, 1, &fitted),
                 EW_OK);
    cr_assert_eq(ew_propensity_predict(test_host(), fitted, rows, chances), EW_OK);
    double error = 0, flat_error = 0;
    for (int64_t row = 0; row < rows->count; row++) {
        double below = 0, total = 0;
        for (int arm = 1; arm <= ARMS; arm++) {
            const double edge = log(arm / (double)(ARMS - arm)) - rows->covariates[row * 3];
            const double truth = erfc(-edge / (1.7 * sqrt(2))) / 2 - below;
            error += pow(chances[row * ARMS + arm - 1] - truth, 2);
            flat_error += pow(1.0 / ARMS - truth, 2);
            total += chances[row * ARMS + arm - 1];
            below += truth;
        }
        cr_assert_float_eq(total, 1, 1e-9);
    }
    cr_expect_lt(error, 0.15 * flat_error, "%g of %g", error, flat_error);
}

Test(many_arms, each_get_their_own_effect) {
    const world spec = {own_slopes, 3000, 3, 12, 0.5, 2};
    const ew_rows *rows = sample(spec);
    const double splines = score(fit_model("splines", "{}", rows, 1), spec).error;
    const double boosting = score(fit_model("boosting", "{}", rows, 1), spec).error;
    cr_expect_lt(splines, 0.3, "%g", splines);
    cr_expect_lt(boosting, 0.5, "%g", boosting);
}

static double last_of_many(const float *x, int32_t arm) {
    return x[0] + 2.0 * (x[700] > 0) + arm * 3.0 * (x[1099] > 0);
}

Test(many_columns, are_all_in_reach_of_the_trees) {
    const world spec = {last_of_many, 800, 1100, 2, 0.5, 3};
    const double error = score(fit_model("boosting", "{}", sample(spec), 1), spec).error;
    cr_expect_lt(error, 0.6, "%g", error);
}
