/* Metrics, intervals and thresholds, against cases worked out by hand. */
#include "fixtures.h"

#include "base/scope.h"
#include "run/predictor.h"
#include "study/csv.h"
#include <elsewise/sdk/statistics.h>

#include <elsewise/sdk/random.h>
#include <math.h>

#define assert_near(value, expected) cr_assert_float_eq((value), (expected), 1e-6, "%g", (value))

Test(scoring, thresholds_keep_ties) {
    fitted_policy policy = {.training_scores = {(double[]){1, 2, 3, 4, 5, 6, 7, 7, 7, 9}}};
    const predictor fitted = {.policies = {1, &policy}, .training_count = 10};
    cr_assert_eq(policy_threshold(&fitted, 0, false, 0), INFINITY);
    cr_assert_eq(policy_threshold(&fitted, 0, false, 0.1), 7);
    cr_assert_eq(policy_threshold(&fitted, 0, false, 0.3), 7); /* only the 9 is above it */
    cr_assert_eq(policy_threshold(&fitted, 0, false, 0.4), 6);
    cr_assert_eq(policy_threshold(&fitted, 0, false, 1), -INFINITY);
}

Test(scoring, intervals_take_the_right_order_statistics) {
    double draws[99], low, high;
    for (int i = 0; i < 99; i++)
        draws[i] = i * 37 % 99 + 1;
    ew_central_interval(draws, 99, 0.95, &low, &high);
    assert_near(low, 2.5);
    assert_near(high, 97.5);
    ew_central_interval((double[]){3, 1, 2}, 3, 0.95, &low, &high);
    cr_assert(low == 1 && high == 3);
}

static const char *run_study(const char *rest, const char *out) {
    const outcome run = ELSEWISE("run", write_study(rest), "--out", scratch(out));
    cr_assert_eq(run.status, 0, "%s", run.err);
    return scratch(out);
}

Test(scoring, a_swept_option_gets_its_paired_difference) {
    write_data(200, 1);
    const char *out =
        run_study("replicates: 2\nmodels: {a: {use: linear, sweep: {penalty: [1, 1000]}}}", "out");
    double gaps[2];
    for (int r = 0; r < 2; r++)
        gaps[r] = metric(out, text("a,penalty=1000,%d,out,none,0,sqrt_pehe", r + 1)) -
                  metric(out, text("a,penalty=1,%d,out,none,0,sqrt_pehe", r + 1));
    const char *table = scratch("out/differences.csv"),
               *line = "a,penalty=1000,penalty=1,penalty,out,none,0,sqrt_pehe";
    const double mean = (gaps[0] + gaps[1]) / 2;
    assert_near(table_value(table, line), mean);
    assert_near(table_value(table, text("%s,*", line)),
                mean - 12.7062047 * fabs(gaps[0] - gaps[1]) / 2);
}

Test(scoring, baselines_and_samplers_find_a_linear_effect) {
    write_data(2000, 1);
    const char *out =
        run_study("policies: {u: epistemic}\nreject_rates: [0.25]\n"
                  "models:\n  linear: linear\n  constant: constant\n"
                  "  refits: {use: linear, sampler: {use: bootstrap, with: {members: 100}}}\n"
                  "  pooled: {use: linear, sampler: {use: ensemble, with: {members: 3}}}",
                  "out");
    cr_assert_lt(metric(out, "linear,*,*,out,none,0,sqrt_pehe"), 0.08);
    cr_assert_float_eq(metric(out, "constant,*,*,out,none,0,sqrt_pehe"), 1, 0.1);
    cr_assert_lt(metric(out, "constant,*,*,within,none,0,ate_error"), 0.1);
    assert_near(metric(out, "linear,*,*,within,u,0.25,rejected"), 0.25);
    cr_assert_eq(metric(out, "constant,*,*,out,u,0.25,rejected"), 0, "equal scores are ties");

    /* Three routes to the same sampling distribution. */
    const double width = metric(out, "linear,*,*,out,none,0,interval_width");
    cr_assert_float_eq(metric(out, "refits,*,*,out,none,0,interval_width") / width, 1, 0.25);
    cr_assert_float_eq(metric(out, "pooled,*,*,out,none,0,interval_width") / width, 1, 0.25);
}

Test(scoring, the_point_sampler_gives_no_interval) {
    write_data(100, 1);
    const char *out = run_study("models: {a: {use: linear, sampler: point}, b: linear}", "out");
    cr_assert(isnan(metric(out, "a,*,*,out,none,0,coverage")));
    assert_near(metric(out, "a,*,*,out,none,0,sqrt_pehe"),
                metric(out, "b,*,*,out,none,0,sqrt_pehe"));
}

/* Rewrites data.csv with other truth everywhere, and other covariates and outcomes in test rows. */
static void tamper(const ew_split *test, int count) {
    char *lines = read_scratch("data.csv");
    const char *changed = text("%s\n", strsep(&lines, "\n"));
    for (int row = 1; row <= count; row++) {
        bool held_out = false;
        for (int64_t i = 0; i < test->rows->count; i++)
            held_out |= test->row_numbers[i] == row;
        const char *cells[6];
        for (int c = 0; c < 6; c++)
            cells[c] = strsep(&lines, ",\n");
        changed =
            held_out ? text("%s%d.5,-%d.25,%s,%d.125,7,%d\n", changed, row, row, cells[2], row, row)
                     : text("%s%s,%s,%s,%s,7,%d\n", changed, cells[0], cells[1], cells[2], cells[3],
                            row);
    }
    write_text("data.csv", changed);
}

Test(scoring, truth_and_test_rows_reach_no_fit_and_no_threshold) {
    const char *data = write_data(120, 1);
    const char *study =
        "propensity: {use: mlp, with: {epochs: 3}}\n"
        "policies: {a: epistemic, b: predictive, c: propensity_quantiles, d: propensity_trimming}\n"
        "models: {m: {use: tarnet, with: {epochs: 3}}}";
    const double error = metric(run_study(study, "before"), "m,*,*,within,none,0,sqrt_pehe");
    tamper(
        load_data("csv", text("{path: '%s', treatment: t, outcome: y, truth: [mu0, mu1]}", data), 1)
            ->test,
        120);
    cr_assert_gt(metric(run_study(study, "after"), "m,*,*,within,none,0,sqrt_pehe"), 10 * error);

    size_t sizes[2];
    const char *before = read_file(only_file("before/runs/*/1/model.safetensors"), &sizes[0]);
    const char *after = read_file(only_file("after/runs/*/1/model.safetensors"), &sizes[1]);
    cr_assert(sizes[0] == sizes[1] && memcmp(before, after, sizes[0]) == 0);
}

Test(scoring, numbers_are_written_as_printf_would) {
    const double edges[] = {1,
                            0.1,
                            1e-4,
                            9.9999999996e-5,
                            0.99999999996,
                            9999999999.5,
                            1e10,
                            1234567890.5,
                            1234567891.5,
                            100,
                            1e-300,
                            1.0 / 1024 + 1};
    ew_random random = ew_random_from(1);
    char written[40], expected[40];
    FILE *file = fmemopen(written, sizeof written, "w");
    for (int64_t i = 0; i < 300000; i++) {
        double value = ew_random_normal(&random) * pow(10, (double)(i % 19) - 7);
        value = i < EW_COUNT(edges) ? edges[i] : i % 2 ? value : round(value * 1024) / 1024 + 0.0;
        fseek(file, 0, SEEK_SET);
        csv_number(file, value, 0);
        fflush(file);
        snprintf(expected, sizeof expected, "%.10g", value);
        if (strcmp(written, expected) != 0)
            cr_assert_fail("%s is written as %s", expected, written);
    }
    fclose(file);
}
