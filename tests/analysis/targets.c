/* Whom the effect is on, what a paper prints of it, and the evidence behind it. */
#include "kit/kit.h"
#include "study.h"

#include <math.h>
#include <stdlib.h>

/* Three equal kinds of row, whose chances are 0.1, 0.5 and 0.7, and whose effects 0, 2 and 6. */
static void write_kind(FILE *file, ew_random *random, int64_t row) {
    const int kind = (int)(row % 3);
    const int treated = ew_random_uniform(random) < (double[]){0.1, 0.5, 0.7}[kind];
    fprintf(file, "%d,%g,k%d,%g,site%d\n", treated,
            10 + kind + treated * kind * (kind + 1) + ew_random_normal(random), kind,
            ew_random_normal(random), (int)ew_random_below(random, 9));
}

static const char *run_kinds(const char *options) {
    return run_file(write_study("t,y,kind,age,site", 3000, 2, write_kind), "",
                    text("aipw: {" LINEAR_HELPERS ", %s}", options));
}

/* Of scores.csv: an arm's mean score, and its own rows whose propensity is under `clip`. */
static double mean_score(const char *results, char arm, double clip, int *clipped) {
    double sum = 0, count = 0;
    char *rest = strchr(read_file(text("%s/scores.csv", results), NULL), '\n') + 1;
    for (char *line, *cells[10]; (line = strsep(&rest, "\n")) && *line;) {
        for (int k = 0; k < 10; k++)
            cells[k] = strsep(&line, ",");
        sum += *cells[4] == arm ? strtod(cells[9], NULL) : 0;
        count += *cells[4] == arm;
        *clipped += *cells[4] == arm && *cells[5] == '1' && strtod(cells[7], NULL) < clip;
    }
    return sum / count;
}

Test(targets, each_has_its_own_effect_and_scores) {
    const char *const names[] = {"all", "treated", "control", "overlap"};
    const double truths[] = {8 / 3.0, 5.2 / 1.3, 2.8 / 1.7, 1.76 / 0.55};
    for (int k = 0; k < 4; k++) {
        const char *results = run_kinds(text("target: %s", names[k]));
        const ew_estimate effect = estimate_in(results, "1", "all", "effect");
        cr_assert_float_eq(effect.value, truths[k], 3 * effect.standard_error, "%s", names[k]);
        cr_assert_lt(effect.standard_error, 0.1);
        const double treated = estimate_in(results, "1", "all", "mean").value;
        const double control = estimate_in(results, "0", "all", "mean").value;
        cr_assert_float_eq(treated - control, effect.value, 1e-7);
        cr_assert_float_eq(estimate_in(results, "1", "all", "ratio").value, treated / control,
                           1e-7);
        cr_assert_float_eq(mean_score(results, '1', 0, &(int){0}), treated, 1e-6);
        cr_assert_eq(k > 0, strstr(report_of(results), "<b>This is the effect on") != NULL);
    }
}

/* The noise gives a variance of E[1 / e + 1 / (1 - e)] / n, and who came to be in the study adds
 * that of the effects, over n. */
Test(targets, an_interval_for_the_sample_leaves_out_the_spread_of_effects) {
    const char *results = run_kinds("inference: sample");
    const ew_estimate own = estimate_in(results, "1", "all", "effect");
    const ew_estimate wider = estimate_in(run_kinds(""), "1", "all", "effect");
    cr_assert_eq(own.value, wider.value);
    cr_assert_float_eq(own.standard_error, sqrt(6.62 / 3000), 0.006);
    cr_assert_float_eq(3000 * (pow(wider.standard_error, 2) - pow(own.standard_error, 2)), 6.22,
                       0.7);
    assert_contains(report_of(results), "The interval is for the study");
}

Test(targets, the_evidence_counts_clipped_rows_and_shows_balance) {
    const char *results = run_kinds("clip: 0.2");
    int clipped = 0;
    mean_score(results, '1', 0.2, &clipped);
    json_t *run = first_run(results, "");
    cr_assert(clipped > 70 && clipped < 130, "a tenth of the first kind, and not all 1,000");
    cr_assert_eq(number(run, "aipw/arms/1/clipped"), clipped);

    const char *balance = text("%s/balance.csv", run_kinds(""));
    cr_assert_float_eq(table_value(balance, "aipw,,1,1,kind=k0"), -1.13, 0.1);
    cr_assert_float_eq(table_value(balance, "aipw,,1,1,kind=k0,*"), 0, 0.1);
}

Test(targets, subgroups_are_tested_and_none_is_dropped) {
    const char *results = run_kinds("by: [kind, age, site]");
    const ew_estimate own = estimate_in(results, "1", "kind=k2", "effect");
    const ew_estimate joint = estimate_in(results, "1", "kind=k2", "effect_simultaneous");
    assert_holds(joint, 6, 0.5);
    cr_assert_float_eq((joint.high - joint.low) / (own.high - own.low), 2.93 / 1.96, 0.02);
    cr_assert_lt(estimate_in(results, "1", "kind", "heterogeneity_p_adjusted").value, 1e-6);
    const double alone = estimate_in(results, "1", "age", "heterogeneity_p").value;
    cr_assert(alone > 0.01 &&
              estimate_in(results, "1", "age", "heterogeneity_p_adjusted").value >= alone);
    for (int site = 0; site < 9; site++)
        cr_assert_float_eq(estimate_in(results, "1", text("site=site%d", site), "effect").value,
                           8 / 3.0, 0.7);
    assert_contains(report_of(results), "The effect differs by &#39;kind&#39;");
}

Test(targets, a_subgroup_of_an_unknown_column_is_refused) {
    const char *pipeline = write_text(
        "by.yaml", text("version: 1\n%saipw: {by: sex}", study_dataset((design){.rows = 100}, "")));
    const outcome run = ELSEWISE("run", pipeline, "--out", scratch("out"));
    cr_assert_neq(run.status, 0);
    assert_contains(run.err, "'by' names 'sex', which is not among the covariates");
}

Test(targets, arms_are_compared_with_each_other_and_by_their_odds) {
    const char *results =
        run_study((design){900, 3, .binary = 1}, "", "aipw: {" LINEAR_HELPERS "}");
    double means[3];
    for (int arm = 0; arm < 3; arm++)
        means[arm] = estimate_in(results, text("%d", arm), "all", "mean").value;
    cr_assert_float_eq(estimate_in(results, "2 vs 1", "all", "contrast").value, means[2] - means[1],
                       1e-8);
    const ew_estimate odds = estimate_in(results, "1", "all", "odds_ratio");
    cr_assert_float_eq(odds.value, means[1] / (1 - means[1]) * (1 - means[0]) / means[0], 1e-5);
    cr_assert_gt(odds.low, 1);
}

/* Nobody in the upper half is treated. */
static void write_eligible(FILE *file, ew_random *random, int64_t row) {
    const double income = ew_random_normal(random);
    const int treated = income < 0 && row % 2;
    fprintf(file, "%d,%g,%g\n", treated, income + 2 * treated + ew_random_normal(random), income);
}

Test(targets, poor_overlap_leads_to_the_question_that_can_be_answered) {
    const char *path = write_study("t,y,income", 1200, 1, write_eligible);
    const char *everyone = run_file(path, "", ""), *page = report_of(everyone);
    assert_in_order(page,
                    (const char *[]){"There is no reliable answer", "a narrower question",
                                     "the effect on the treated"},
                    3);
    const char *treated = run_file(path, "", "aipw: {target: treated}");
    cr_assert_not(strstr(report_of(treated), "poor overlap"));
    const ew_estimate effect = estimate_in(treated, "1", "all", "effect");
    cr_assert(fabs(effect.value - 2) < 3 * effect.standard_error && effect.standard_error < 0.1);
    cr_assert_eq(estimate_in(everyone, "1", "all", "effect_on_treated").value, effect.value);
}

static void write_pensioner(FILE *file, ew_random *random, int64_t row) {
    const int age = 40 + (int)(row % 50);
    fprintf(file, "%d,%g,%g,%d\n", age >= 65,
            3 * (age >= 65) - age / 2.0 + ew_random_normal(random), ew_random_normal(random), age);
}

Test(targets, none_is_answered_where_a_column_decides_the_arm) {
    const char *path = write_study("t,y,bmi,age", 1000, 1, write_pensioner);
    for (int k = 0; k < 2; k++) {
        const char *page = report_of(
            run_file(path, "confirmed: age", k ? "aipw: {target: overlap}" : "aipw: {by: age}"));
        assert_contains(page, "There is no reliable answer");
        assert_contains(page, "&#39;age&#39; all but decides the arm");
        cr_assert_not(strstr(page, "narrower question") || strstr(page, "The effect differs"));
    }
    const char *unconfirmed = report_of(run_file(path, "", "aipw: {target: overlap}"));
    assert_contains(unconfirmed, "There is no single answer");
    assert_contains(unconfirmed, "--running age --cutoff 65");
    cr_assert_not(strstr(unconfirmed, "narrower question"));
}

Test(real, the_treated_against_a_survey) {
    char *trial = read_file(data_path("real/nsw_mixtape.csv"), NULL);
    *strstr(trial, "\n186,") = '\0'; /* the 185 treated come first */
    const char *survey = strchr(read_file(data_path("real/cps_mixtape.csv"), NULL), '\n');
    const char *results = run_pipeline(
        text("version: 1\ndataset: {use: csv, with: {path: '%s', treatment: treat, outcome: re78, "
             "exclude: [rownames, data_id]}}\naipw: {target: treated}",
             write_text("cps.csv", text("%s%s", trial, survey))));
    const ew_estimate effect = estimate_in(results, "1", "all", "effect");
    assert_holds(effect, 1794, 3600);
}

Test(real, nhanes) {
    const outcome adults = SHELL("gzip -dc \"$1\" | awk -F, 'NR == 1 || $4 >= 20' > \"$2\"",
                                 data_path("real/NHANESraw.csv.gz"), scratch("adults.csv"));
    cr_assert_eq(adults.status, 0, "%s", adults.err);
    const outcome run =
        ELSEWISE("run", source_path("pipelines/nhanes.yaml"), "--out", scratch("out"), "--set",
                 text("dataset.with.path=%s", scratch("adults.csv")));
    cr_assert_eq(run.status, 0, "%s", run.err);
    const ew_estimate effect = estimate_in(scratch("out"), "Yes", "all", "effect");
    assert_holds(effect, -1.548, 1);
    cr_assert_float_eq(effect.standard_error, 0.201, 0.02);
}
