/* Average effects and overlap. bench/sections/aipw.py has the longer versions. */
#include "study.h"

#include <elsewise/sdk/statistics.h>

#include <math.h>

static bool holds(json_t *effect, double value) {
    return number(effect, "low") <= value && value <= number(effect, "high");
}

static double width(json_t *effect) {
    return number(effect, "high") - number(effect, "low");
}

static bool has_poor_overlap(json_t *run) {
    return json_is_true(member(run, "aipw/overlap/poor"));
}

/* Intervals that cover 95% miss over 12 of 100 once in 700 times. The errors, in standard errors,
 * show a smaller fault than that count can. */
Test(aipw, covers_the_truth_under_nonlinear_confounding) {
    enum { STUDIES = 100 };
    double standardised[STUDIES];
    int covered = 0, covered_unadjusted = 0;
    for (int s = 0; s < STUDIES; s++) {
        const design wanted = {.rows = 500, .seed = s, .confounding = 0.8, .slope = 0.5};
        json_t *effect =
            member(first_run(run_study(wanted, "", ONE_MODEL), "constant"), "effects/0");
        covered += holds(effect, 1);
        covered_unadjusted += holds(member(effect, "difference_in_means"), 1);
        standardised[s] = (number(effect, "estimate") - 1) / number(effect, "standard_error");
    }
    const ew_sample_mean bias = ew_mean_of(standardised, STUDIES);
    const double spread = bias.standard_error * sqrt(STUDIES);
    cr_assert(covered >= 88 && covered_unadjusted <= 2, "%d and %d", covered, covered_unadjusted);
    cr_assert(fabs(bias.mean) < 0.4 && spread > 0.8 && spread < 1.2, "%g, %g", bias.mean, spread);
}

Test(aipw, one_good_nuisance_model_is_enough) {
    const design wanted = {.rows = 3000, .confounding = 1};
    const char *const models[] = {"outcome: linear", "propensity: linear",
                                  "outcome: linear, propensity: linear"};
    for (int m = 0; m < 3; m++) {
        const char *results = run_study(wanted, "", text(ONE_MODEL "aipw: {%s}", models[m]));
        const double error = number(first_run(results, "constant"), "effects/0/estimate") - 1;
        cr_assert(m < 2 ? fabs(error) < 0.2 : error > 0.4, "%s: %g", models[m], error);
    }
}

Test(aipw, gives_each_arm_its_line_before_the_models) {
    const char *results = run_study((design){1500, 3, .confounding = 0.5}, "", TWO_MODELS);
    const char *effects = text("%s/effects.csv", results);
    for (int arm = 1; arm <= 2; arm++) {
        const double estimate = table_value(effects, text("linear,,1,%d,aipw", arm));
        cr_assert_float_eq(estimate, arm, 0.25);
        cr_assert_eq(estimate, table_value(effects, text("constant,,1,%d,aipw", arm)));
    }
    const char *table = read_file(effects, NULL);
    cr_assert(strstr(table, ",2,aipw,") < strstr(table, ",1,model,"));
}

Test(aipw, only_the_units_change_with_the_outcome) {
    static const struct {
        const char *metric;
        int power;
    } metrics[] = {{"dr_loss", 2},          {"dr_gain", 2},     {"qini", 1},
                   {"policy_value", 1},     {"policy_gain", 1}, {"calibration_p", 0},
                   {"calibration_slope", 0}};
    const design plain = {.rows = 600, .confounding = 0.8, .slope = 1};
    design scaled = plain;
    scaled.unit = 1e6;
    const char *small = run_study(plain, "", TWO_MODELS),
               *large = run_study(scaled, "", TWO_MODELS);
    for (int64_t m = 0; m < EW_COUNT(metrics); m++) {
        const char *pattern = text("linear,,1,out,none,0,%s", metrics[m].metric);
        cr_assert_float_eq(metric(large, pattern) / metric(small, pattern) /
                               pow(1e6, metrics[m].power),
                           1, 1e-5, "%s", pattern);
    }
    cr_assert_float_eq(number(first_run(large, "linear"), "effects/0/low") / 1e6,
                       number(first_run(small, "linear"), "effects/0/low"), 1e-6);
}

Test(aipw, does_not_depend_on_the_number_of_jobs) {
    const char *pipeline = write_text(
        "jobs.yaml", text("version: 1\n%s" TWO_MODELS "policies: {unsure: {use: epistemic}}",
                          study_dataset((design){600, 3, .confounding = 0.8, .slope = 1}, "")));
    cr_assert_eq(ELSEWISE("run", pipeline, "--jobs", "1", "--out", scratch("one")).status, 0);
    cr_assert_eq(ELSEWISE("run", pipeline, "--jobs", "5", "--out", scratch("five")).status, 0);
    const char *const files[] = {"metrics.csv", "effects.csv", "report.html"};
    for (int64_t f = 0; f < EW_COUNT(files); f++)
        cr_assert_str_eq(read_file(scratch(text("one/%s", files[f])), NULL),
                         read_file(scratch(text("five/%s", files[f])), NULL));
}

Test(aipw, is_redone_when_its_settings_change) {
    const char *pipeline =
        write_text("clip.yaml", text("version: 1\n%s" ONE_MODEL,
                                     study_dataset((design){400, .confounding = 2}, "")));
    const char *out = scratch("out");
    cr_assert_eq(ELSEWISE("run", pipeline, "--out", out).status, 0);
    json_t *before = first_run(out, "constant");
    const outcome clipping = ELSEWISE("run", pipeline, "--out", out, "--set", "aipw.clip=0.2");
    assert_contains(clipping.err, "AIPW clipped");
    cr_assert_gt(number(first_run(out, "constant"), "aipw/clipped"),
                 number(before, "aipw/clipped"));
    cr_assert_eq(ELSEWISE("run", pipeline, "--out", out, "--set", "level=0.5").status, 0);
    cr_assert_float_eq(width(member(first_run(out, "constant"), "effects/0")) /
                           width(member(before, "effects/0")),
                       0.674 / 1.96, 0.01);
}

Test(aipw, a_small_arm_gets_fewer_folds_and_says_so) {
    const char *rows = "t,y,x\n1,1,3\n1,0,5\n1,1,1\n";
    for (int i = 0; i < 30; i++)
        rows = text("%s0,%d,%d\n", rows, i % 4 == 0, i % 7);
    const char *pipeline = write_text(
        "small.yaml", text("version: 1\ndataset: {use: csv, with: {path: '%s', treatment: t, "
                           "outcome: y, test_fraction: 0}}\n" ONE_MODEL,
                           write_text("small.csv", rows)));
    const outcome run = ELSEWISE("run", pipeline, "--out", scratch("out"));
    cr_assert_eq(run.status, 0, "%s", run.err);
    assert_contains(run.err, "the arm '1' has only 3 rows, so AIPW uses 3 folds, not 5");
    json_t *effect = member(first_run(scratch("out"), "constant"), "effects/0");
    /* The exact interval for two events in three rows is 0.9 wide. */
    cr_assert(width(effect) > 0.9 && number(effect, "low") >= -1 && number(effect, "high") <= 1);
    cr_assert(isnan(metric(scratch("out"), "*,*,*,*,*,*,dr_loss")));
    assert_contains(read_file(scratch("out/report.html"), NULL), "Nothing checks the models");
}

Test(overlap, is_poor_where_covariates_all_but_decide_the_arm) {
    json_t *run = first_run(run_study((design){800, .confounding = 5}, "", ONE_MODEL), "constant");
    cr_assert(has_poor_overlap(run));
}

Test(overlap, is_fine_in_a_lopsided_experiment) {
    const design one_in_150 = {.rows = 6000, .control_odds = 5};
    json_t *run = first_run(run_study(one_in_150, "", ONE_MODEL), "constant");
    cr_assert_not(has_poor_overlap(run));
    cr_assert_lt(number(run, "aipw/clipped"), 300);
    cr_assert(holds(member(run, "effects/0"), 1));
}

/* Runs a shipped pipeline, with `constant` alone. */
static outcome run_real(const char *name, const char *file, int folds) {
    const outcome run =
        ELSEWISE("run", source_path(text("pipelines/%s.yaml", name)), "--out", scratch(name),
                 "--set", text("dataset.with.path=%s", data_path(text("real/%s", file))), "--set",
                 "models.auto=null", "--set", "models.linear=null", "--set", "policies=null",
                 "--set", "models.constant.sampler=point", "--set", text("aipw.folds=%d", folds));
    cr_assert_eq(run.status, 0, "%s", run.err);
    return run;
}

static void assert_reference(const char *name, int index, double reference, double plain) {
    json_t *run = first_run(scratch(name), "constant");
    json_t *effect = member(run, text("effects/%d", index));
    cr_assert(holds(effect, reference));
    cr_assert_float_eq(number(effect, "difference_in_means/estimate") / plain, 1, 2e-4);
    cr_assert_leq(width(effect), 1.05 * width(member(effect, "difference_in_means")));
    cr_assert_not(has_poor_overlap(run));
}

Test(real, nsw) {
    run_real("nsw", "nsw_mixtape.csv", 5);
    assert_reference("nsw", 0, 1794, 1794.34);
}

Test(real, nhefs) {
    run_real("nhefs", "NHEFS.csv", 5);
    assert_reference("nhefs", 0, 3.44, 2.5406);
}

Test(real, hillstrom) {
    run_real("hillstrom",
             "Kevin_Hillstrom_MineThatData_E-MailAnalytics_DataMiningChallenge_2008.03.20.csv", 2);
    assert_reference("hillstrom", 0, 0.0766, 0.07659);
    assert_reference("hillstrom", 1, 0.0452, 0.04523);
}

Test(real, psid_draws_the_overlap_warning) {
    const outcome run = run_real("psid", "nsw74psid1.csv", 5);
    assert_contains(run.err, "warning: POOR OVERLAP");
    assert_contains(run.err, "They stand out most in 're7");
    const char *report = read_file(scratch("psid/report.html"), NULL);
    assert_contains(report, "Warning: poor overlap");
    cr_assert(strstr(report, "Warning: poor overlap") < strstr(report, "The answer"));
}
