#include "world.h"

#include "../../plugins/models/auto/stacking.h"

#include <elsewise/sdk/random.h>
#include <glob.h>
#include <jansson.h>
#include <math.h>

static double line(const float *x, int32_t arm) {
    return x[0] + arm * 2.0 * x[1];
}

static double wave(const float *x, int32_t arm) {
    return x[0] + arm * 2 * cos(2.0 * x[1]);
}

/* Row r gives an error to the (r mod count)th member alone, so errors are uncorrelated. */
static member_list stack_independent(const double *sizes, int64_t count, int64_t rows,
                                     held_out_errors *held) {
    enum { ROWS = 6000 };
    static double importance[ROWS], errors[3 * ROWS];
    for (int64_t row = 0; row < rows; row++) {
        importance[row] = 1;
        errors[row * count + row % count] = sizes[row % count];
    }
    *held = (held_out_errors){rows, importance, errors, NULL};
    member_list members = {.count = count};
    stack(held, (const int[]){1, 1, 1}, &members);
    return members;
}

Test(stacking, independent_members_are_weighed_by_precision_and_tiny_weights_go) {
    held_out_errors held;
    const member_list members = stack_independent((const double[]){1, 2, 10}, 3, 6000, &held);
    cr_expect_float_eq(members.weights[0], 0.8, 1e-3);
    cr_expect_float_eq(members.weights[1], 0.2, 1e-3);
    cr_expect_eq(members.weights[2], 0);
    cr_expect(is_clearly_worse(&held, &members, 2));
    cr_expect_not(is_clearly_worse(&held, &members, 1));
}

Test(stacking, few_rows_leave_the_weights_nearer_equal) {
    held_out_errors held;
    const member_list members = stack_independent((const double[]){1, 2}, 2, 2, &held);
    cr_expect(members.weights[0] > 0.55 && members.weights[0] < 0.7, "%g", members.weights[0]);
}

Test(stacking, faultless_members_share_equally) {
    held_out_errors held;
    const member_list members = stack_independent((const double[]){0, 0}, 2, 60, &held);
    cr_expect_eq(members.weights[0], 0.5);
    cr_expect_eq(members.weights[1], 0.5);
}

Test(automatic, follows_the_member_that_suits_the_data) {
    const char *options = "{members: [constant, linear, {use: gp, with: {steps: 4}}]}";
    const world straight = {line, 300, 3, 2, 0.5, 1}, curved = {wave, 300, 3, 2, 0.5, 2};
    cr_expect_lt(score(fit_model("auto", options, sample(straight), 1), straight).error, 0.2);
    cr_expect_lt(score(fit_model("auto", options, sample(curved), 1), curved).error, 0.35);
}

Test(automatic, drops_variation_in_effects_that_held_out_rows_do_not_confirm) {
    const world spec = {constant_effect, 5000, 6, 2, 1, 6};
    const ew_rows *rows = sample(spec);
    const char *trees = "{use: bart, with: {trees: 50, kept: 100}}";
    const scores alone = score(fit_model("auto", text("{members: [%s]}", trees), rows, 1), spec);
    const scores judged =
        score(fit_model("auto", text("{members: [%s, linear]}", trees), rows, 1), spec);
    cr_expect_lt(judged.spread, 0.05);
    cr_expect_lt(judged.spread, 0.7 * alone.spread);
    cr_expect_lt(judged.error, 0.12);
}

/* With three rows an arm there is no validation, so the two members have half the weight each. */
Test(automatic, averages_its_members_and_spans_their_disagreement) {
    enum { ROWS = 6, DRAWS = 10 };
    ew_rows rows = *sample((world){line, ROWS, 2, 2, 0.1, 3});
    rows.treatments = (const int32_t[]){0, 1, 0, 1, 0, 1};
    const ew_fit *both = fit_model("auto", "{members: [constant, linear]}", &rows, 1);
    assert_contains(all_messages(), "too few rows");
    const double *pooled = predict_arms(both, &rows, DRAWS), *best = predict_arms(both, &rows, 1);
    const double *flat = predict_arms(fit_model("constant", "{}", &rows, 1), &rows, 1);
    const double *sloped = predict_arms(fit_model("linear", "{}", &rows, 1), &rows, 1);
    for (int64_t i = 0; i < 2L * ROWS; i++) {
        cr_expect_float_eq(best[i], (flat[i] + sloped[i]) / 2, 1e-9);
        double low = INFINITY, high = -INFINITY;
        for (int64_t draw = 0; draw < DRAWS; draw++) {
            low = fmin(low, pooled[i * DRAWS + draw]);
            high = fmax(high, pooled[i * DRAWS + draw]);
        }
        cr_expect_geq(high - low, fabs(flat[i] - sloped[i]) - 1e-9);
    }
}

Test(automatic, defaults_serve_a_binary_outcome_with_three_arms) {
    const world spec = {line, 400, 2, 3, 0, 4};
    const ew_rows *rows = sample(spec);
    const ew_fit *fit = fit_model("auto", "{folds: 3, held_out: 100}", rows, 1);
    cr_expect_lt(score(fit, spec).error, 0.12);
    const double *draws = predict_arms(fit, rows, 20);
    for (int64_t i = 0; i < spec.rows * spec.arms * 20; i++)
        cr_assert(draws[i] >= 0 && draws[i] <= 1);
}

Test(automatic, skips_an_unsuited_default_but_refuses_an_unsuited_choice) {
    const ew_rows *rows = sample((world){line, 40, 2, 1, 1, 5});
    fit_model("auto", "{arm_defaults: [tarnet, linear]}", rows, 1);
    assert_contains(all_messages(), "leaves out tarnet, which cannot be a plain regression");
    const ew_component *chosen = component("auto", "{members: [tarnet, linear]}");
    cr_expect_eq(ew_models(test_host())->validate(test_host(), chosen, rows->schema), EW_BAD_INPUT);
    assert_contains(last_error(), "tarnet");
}

Test(automatic, skips_a_default_that_cannot_take_so_many_arms_and_reloads_without_it) {
    const char *table = "x,t,y\n";
    for (int i = 0; i < 400; i++)
        table = text("%s%d,%d,%d\n", table, i % 7, i % 40, i % 7 + i % 40 + i % 3);
    const char *path = write_text("arms.csv", table);
    const char *results =
        run_pipeline("version: 1\naipw: off\n"
                     "dataset: {use: csv, with: {path: arms.csv, treatment: t, outcome: y}}\n"
                     "models: {auto: {use: auto, with: {arm_defaults: [gp, linear]}}}\n");
    assert_contains(read_file(text("%s/report.html", results), NULL),
                    "leaves out gp, which refuses so many arms");
    const outcome predicted = ELSEWISE("predict", results, path);
    cr_assert_eq(predicted.status, 0, "%s", predicted.err);
    cr_assert_lt(metric(results, "auto,*,*,out,none,*,factual_rmse"), 3);
}

static int is_indicated(const double *x) {
    return (x[0] > 0.3 && x[1] < 0.5) || x[2] > 1;
}

/* The error of a saved model's effects, where one rule sets the treatment's chance and its use. */
static double error_under_a_guideline(void) {
    enum { ROWS = 2000, COLUMNS = 8 };
    static int indicated[ROWS];
    const char *path = write_text("guided.csv", "");
    FILE *file = fopen(path, "w");
    fputs("a,b,c,d,e,f,g,h,t,y\n", file);
    ew_random random = ew_random_from(1);
    for (int row = 0; row < ROWS; row++) {
        double x[COLUMNS];
        for (int i = 0; i < COLUMNS; i++)
            fprintf(file, "%.4f,", x[i] = ew_random_normal(&random));
        indicated[row] = is_indicated(x);
        const int treated = ew_random_uniform(&random) < 0.2 + 0.6 * indicated[row];
        fprintf(file, "%d,%.4f\n", treated,
                x[3] + indicated[row] * (0.7 * treated - 0.4) + ew_random_normal(&random));
    }
    fclose(file);
    const char *results =
        run_pipeline("version: 1\naipw: off\n"
                     "dataset: {use: csv, with: {path: guided.csv, treatment: t, outcome: y}}\n"
                     "models: {auto: {use: auto}}\n");
    const char *line = ELSEWISE("predict", results, path).out;
    double squares = 0;
    for (int row = 0; row < ROWS; row++) {
        line = strchr(line, '\n');
        for (int skipped = 0; skipped < 4; skipped++)
            line = strchr(line + 1, ',');
        squares += pow(strtod(line + 1, NULL) - 0.7 * indicated[row], 2);
    }
    return sqrt(squares / ROWS);
}

/* Without the propensity the error is about 0.3, near the effects' own spread. */
Test(automatic, learns_from_the_treatment_a_rule_that_the_outcome_hardly_shows) {
    cr_expect_lt(error_under_a_guideline(), 0.18);
}

static json_t *recorded_weights(const char *results) {
    glob_t found;
    cr_assert_eq(glob(text("%s/runs/auto*/1/run.json", results), 0, NULL, &found), 0);
    json_t *run = json_load_file(found.gl_pathv[0], 0, NULL);
    globfree(&found);
    json_t *bars = json_object_get(json_object_get(run, "bars"), "member weights");
    json_incref(bars);
    json_decref(run);
    return bars;
}

/* On people who chose their treatment, a confounded regression predicts outcomes better than a
 * causal model that is not told their choice. */
Test(automatic, hidden_confounding_does_not_hand_the_weight_to_a_regression) {
    const char *results =
        run_pipeline("version: 1\n"
                     "dataset: {use: synthetic, with: {rows: 2000, measured: 0}}\n"
                     "models:\n"
                     "  auto: {use: auto, with: {members: [fohl, linear, linear], held_out: 1}}\n"
                     "  linear: {use: linear}\n");
    json_t *weights = recorded_weights(results);
    cr_expect_gt(json_number_value(json_object_get(weights, "fohl")), 0.6);
    cr_expect_not_null(json_object_get(weights, "linear 2"));
    json_decref(weights);
    cr_expect_lt(metric(results, "auto,*,*,within,none,*,rmse"),
                 0.7 * metric(results, "linear,*,*,within,none,*,rmse"));
}

Test(automatic, nor_does_a_hidden_confounder_with_several_modes) {
    const char *results = run_pipeline(
        "version: 1\n"
        "dataset: {use: customers, with: {test_rows: 50, world: 31, shape: segments}}\n"
        "models: {auto: {use: auto, with: {held_out: 1}}}\n");
    json_t *weights = recorded_weights(results);
    cr_expect_gt(json_number_value(json_object_get(weights, "fohl")), 0.6);
    json_decref(weights);
}
