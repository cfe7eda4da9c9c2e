/* The helper models: what `hinges` finds, what `stack` makes of its members, and weights. */
#include "study.h"

#include <elsewise/sdk/folds.h>
#include <elsewise/sdk/statistics.h>
#include <math.h>

static double rule(double a, double b, double c) {
    return 3 * (a > 0.3 && b < 0.5) + a * c;
}

static void write_ruled(FILE *file, ew_random *random, int64_t row) {
    const double a = ew_random_normal(random), b = ew_random_normal(random);
    const double c = ew_random_normal(random), noise = 0.5 * ew_random_normal(random);
    fprintf(file, "%ld,%g,%g,%g,%g\n", (long)row % 2, rule(a, b, c) + (double)(row % 2) + noise, a,
            b, c);
}

static const ew_data *load_file(const char *path, const char *options) {
    return load_data("csv", text("{path: '%s', treatment: t, outcome: y, %s}", path, options), 1);
}

static double error_of(const char *model, const ew_data *data) {
    const ew_rows *rows = data->test->rows;
    const double *means = predict_arms(fit_model(model, "{}", data->train->rows, 1), rows, 1);
    double sum = 0;
    for (int64_t cell = 0; cell < 2 * rows->count; cell++) {
        const float *x = rows->covariates + cell / 2 * 3;
        sum += fabs(means[cell] - rule(x[0], x[1], x[2]) - (double)(cell % 2));
    }
    return sum / (2 * rows->count);
}

Test(helpers, hinges_find_a_rule_and_a_product_and_stack_follows_them) {
    const ew_data *data = load_file(write_study("t,y,a,b,c", 1000, 1, write_ruled), "");
    const double trees = error_of("boosting", data);
    const double hinges = error_of("hinges", data), stack = error_of("stack", data);
    cr_assert(fmax(hinges, stack) < 0.75 * trees, "%g and %g against %g", hinges, stack, trees);
}

/* Rows of weight 9 have an outcome near 0, and rows of weight 1 near 10. */
static void write_weighted(FILE *file, ew_random *random, int64_t row) {
    const int heavy = row % 4 < 2;
    const double x = ew_random_normal(random);
    fprintf(file, "%ld,%g,%g,%d\n", (long)row % 2, 10 * !heavy + ew_random_normal(random), x,
            heavy ? 9 : 1);
}

Test(helpers, each_honours_weights) {
    const ew_data *data = load_file(write_study("t,y,x,w", 800, 1, write_weighted), "weights: w");
    const char *const models[] = {"boosting", "linear", "constant", "hinges", "stack"};
    for (int64_t m = 0; m < EW_COUNT(models); m++) {
        const ew_rows *rows = data->test->rows;
        const double *means =
            predict_arms(fit_model(models[m], "{}", data->train->rows, 1), rows, 1);
        cr_assert_float_eq(ew_mean_of(means, 2 * rows->count).mean, 1, 0.3, "%s", models[m]);
    }
}

Test(helpers, a_blend_undoes_shrinkage_and_ignores_a_misleading_member) {
    enum { ROWS = 2000 };
    static double outcomes[ROWS], predictions[2 * ROWS];
    static const int32_t arms[ROWS];
    ew_random random = ew_random_from(1);
    for (int i = 0; i < ROWS; i++) {
        const double signal = ew_random_normal(&random), noise = ew_random_normal(&random);
        outcomes[i] = i % 10 ? 5 + signal + noise : NAN;
        predictions[i] = 5 - noise;
        predictions[ROWS + i] = 5 + signal / 2;
    }
    const ew_rows rows = {sizeof rows, .schema = &(ew_schema){.treatment_count = 1}, .count = ROWS,
                          .treatments = arms, .outcomes = outcomes};
    ew_blend blend;
    cr_assert_eq(ew_blend_fit(test_host(), &rows, 2, predictions, &blend), EW_OK);
    cr_assert_eq(blend.weights[0], 0);
    cr_assert_float_eq(ew_blend_apply(&blend, 0, (double[]){100, 5.5}, 1), 6, 0.1);
}
