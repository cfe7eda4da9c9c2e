#include "cohorts.h"

Test(answers, the_plugin_conforms) {
    const outcome done = ELSEWISE("check", build_path("plugins/survival.so"));
    cr_assert_eq(done.status, 0, "%s", done.out);
    assert_contains(done.out, " 0 skipped");
}

/* By hand, the controls' curve is 3/4 from 1 and 3/8 from 3, with an area of 2.875 up to 4. The
 * treated's is 3/4 from 2, where the censored row still counts as at risk: an area of 3.5. */
Test(answers, without_covariates_it_is_kaplan_and_meiers) {
    const char *lines = "t,y,status\n";
    for (int copy = 0; copy < 10; copy++)
        lines = text("%s0,1,1\n0,2,0\n0,3,1\n0,5,0\n1,2,1\n1,2,0\n1,5,1\n1,6,0\n", lines);
    const trial tried =
        try_cohort(write_text("hand.csv", lines), "horizon: 4, propensity: 0.5, guess: off", "");
    cr_assert_float_eq(tried.effect.value, 0.625, 1e-9);
    cr_assert_float_eq(survival_estimate(&tried, "1,all,difference_in_means").value, 0.625, 1e-9);
    cr_assert_float_eq(survival_estimate(&tried, "0,time=3,survival").value, 0.375, 1e-9);
    cr_assert_float_eq(survival_estimate(&tried, "1,all,risk_difference").value, -0.375, 1e-9);
    cr_assert_eq(table_value(text("%s/curves.csv", tried.results), "*,*,*,0,3"), 20);
}

Test(answers, a_censored_trial_has_its_effect_risks_and_hazard_ratio) {
    const trial tried =
        try_cohort(write_study(COHORT, 2500, 0, censored_trial), "horizon: 2000", "");
    assert_silent(&tried);
    assert_answers(&tried, restricted_mean(2000, 2000) - restricted_mean(1000, 2000), 130);
    assert_near(survival_estimate(&tried, "1,all,hazard_ratio"), 0.5, 0.13);
    assert_near(survival_estimate(&tried, "1,all,risk_difference"), exp(-2) - exp(-1), 0.1);
    assert_near(survival_estimate(&tried, "0,time=1000,survival"), exp(-1), 0.07);
    const char *curves = text("%s/curves.csv", tried.results), *point = "*,*,*,0,1000,*,*";
    cr_assert_lt(table_value(curves, text("%s,*,*", point)), table_value(curves, point),
                 "the band should be wider than the point's interval");
    const char *page = read_file(text("%s/report.html", tried.results), NULL);
    assert_contains(page, "Numbers at risk");
    assert_contains(page, "Censoring says nothing more.");
}

static const char *late_entry(person *who) {
    const int t = chosen(who, 0.3 * who->a - 0.3);
    return followed(who, t, 1500 * exp(-0.4 * who->a), between(who, 200, t ? 1200 : 3000));
}

Test(answers, joining_late_is_no_harm_and_the_horizon_is_one_that_both_arms_reach) {
    const trial tried = try_cohort(write_study(COHORT, 2500, 0, late_entry), "", "");
    assert_silent(&tried);
    assert_answers(&tried, 0, 60);
    assert_contains(tried.summary, "The horizon is 900.");
}

static const char *frail_treated_leave(person *who) {
    const int t = coin(who, 0.5);
    const double stay = t ? 1500 * exp(-who->a) : 5000;
    return followed(who, t, 1000 * exp(-1.2 * who->a), -stay * log(between(who, 0, 1)));
}

Test(answers, censoring_may_depend_on_the_arm_and_the_covariates) {
    const trial tried =
        try_cohort(write_study(COHORT, 6000, 0, frail_treated_leave), "horizon: 1500", "");
    assert_answers(&tried, 0, 70);
    cr_assert_gt(survival_estimate(&tried, "1,all,difference_in_means").low, 30);
}

/* It helps only where `b` is 1, and those are treated more often. */
static const char *helps_some(person *who) {
    who->b = who->row % 2;
    const int t = coin(who, 0.25 + 0.5 * who->b);
    return text("%s,%g", followed(who, t, 1000 * (1 + 2 * t * who->b), between(who, 200, 4000)),
                1 + 2 * who->b);
}

Test(answers, targets_subgroups_and_weights_are_honoured) {
    const char *path = write_study(COHORT ",w", 5000, 0, helps_some);
    const double gain = restricted_mean(3000, 2000) - restricted_mean(1000, 2000);
    const trial all = try_cohort(path, "horizon: 2000, exclude: [w], by: [b]", "");
    assert_answers(&all, gain / 2, 110);
    assert_near(survival_estimate(&all, "1,b=1,effect"), gain, 150);
    assert_near(survival_estimate(&all, "1,b=0,effect"), 0, 150);
    const trial treated = try_cohort(path, "horizon: 2000, exclude: [w], target: treated", "");
    assert_answers(&treated, 0.75 * gain, 120);
    const trial weighted = try_cohort(path, "horizon: 2000, weights: w", "");
    assert_answers(&weighted, 0.75 * gain, 120);
}

static const char *by_clinic(person *who) {
    const int clinic = who->row / 40;
    return text(
        "%s,c%d",
        followed(who, clinic % 2, 1000 * exp(0.7 * trait_of(clinic, 0)), between(who, 200, 3000)),
        clinic);
}

Test(answers, clusters_widen_the_interval) {
    const char *path = write_study(COHORT ",clinic", 2000, 0, by_clinic);
    const trial rows = try_cohort(path, "horizon: 1500, exclude: [clinic], guess: off", "");
    const trial clinics = try_cohort(path, "horizon: 1500, cluster: clinic", "");
    assert_holds(clinics.effect, 0, 400);
    cr_assert_gt(clinics.effect.high - clinics.effect.low,
                 2 * (rows.effect.high - rows.effect.low));
    const interval ratio = survival_estimate(&clinics, "1,all,hazard_ratio");
    cr_assert_gt(ratio.high / ratio.low, 1.7);
}

Test(answers, the_colon_trial_is_no_less_sure_than_kaplan_and_meier) {
    const trial tried = try_cohort(data_path("designs/colon_death.csv"),
                                   "treatment: rx, control: Obs, outcome: time, horizon: 1826", "");
    assert_holds(survival_estimate(&tried, "Lev+5FU,all,effect"), 111.44, 2 * 1.96 * 47.02);
    const interval plain = survival_estimate(&tried, "Lev+5FU,all,difference_in_means");
    cr_assert_float_eq(plain.value, 111.44, 0.5);
    cr_assert_float_eq(plain.high - plain.low, 2 * 1.96 * 47.02, 2);
    assert_holds(survival_estimate(&tried, "Lev+5FU,all,risk_difference"), -0.1084, 0.16);
    assert_holds(survival_estimate(&tried, "Lev+5FU,all,hazard_ratio"), 0.689, 0.4);
}

Test(answers, in_rotterdam_nobody_without_nodes_was_treated) {
    const char *path = data_path("designs/rotterdam.csv");
    const char *roles = "treatment: hormon, outcome: dtime, event: death, horizon: 1826";
    const trial tried = try_cohort(path, text("%s, exclude: [rtime, recur]", roles), "");
    assert_contains(tried.warnings, "Nobody with 'nodes' = 0 is in the arm 'hormon = 1'");
    cr_assert(isnan(tried.effect.value));
    cr_assert(isnan(survival_estimate(&tried, "1,all,hazard_ratio").value));
    assert_holds(survival_estimate(&tried, "1,all,effect_on_rest"), 126.9, 220);
}
