/* The effect at a cutoff, under each kind of rule and of sample. */
#include "study.h"

Test(estimates, it_conforms) {
    assert_contains(ELSEWISE("check", "discontinuity").out, " 0 failed");
}

Test(estimates, a_sharp_rule_needs_no_treatment_and_may_treat_either_side) {
    const char *path = write_applicants("score,t,y", 2000, sharp_rule);
    run_flags(path, AT_50 " --treatment t");
    const ew_estimate named = found("effect");
    assert_holds(named, 2, 1);
    cr_assert_lt(named.p_value, 1e-6);
    const outcome unnamed = run_flags(path, AT_50);
    cr_assert_not(strstr(unnamed.err, "warning"), "%s", unnamed.err);
    cr_assert_float_eq(found("effect").low, named.low, 1e-8);
    assert_contains(run_flags(path, AT_50 " --treated-side below").out, "being below 50 lowers y");
    cr_assert_float_eq(found("effect").high, -named.low, 1e-8);
}

Test(estimates, one_run_gives_the_plots_and_other_bandwidths) {
    run_flags(write_applicants("score,t,y", 2000, sharp_rule), AT_50 " --bandwidth 10");
    cr_assert_eq(found("bandwidth").value, 10);
    cr_assert_gt(found_in("bandwidth=5", "effect_at_bandwidth").standard_error,
                 1.6 * found_in("bandwidth=20", "effect_at_bandwidth").standard_error);
    const char *report = result_file("report.html");
    assert_contains(report, "y, on each side of the cutoff");
    assert_contains(report, "How crowded the scores are");
    assert_contains(report, "The effect at other bandwidths");
    assert_contains(report, "Nothing else changes at the cutoff.");
    cr_assert_not(strstr(report, "No hidden confounders."));
}

static const char *noiseless_curve(applicant who) {
    return text("%g,%.12g", who.score, (who.score >= 50) * (1 + pow(who.score - 50, 2) / 20));
}

Test(estimates, the_correction_takes_out_a_quadratic_exactly) {
    run_flags(write_applicants("score,y", 1000, noiseless_curve), AT_50 " --bandwidth 20");
    cr_assert_float_eq(found("effect").value, 1, 1e-7);
    cr_assert_lt(found("conventional").value, -0.5);
}

static const char *taken_up(applicant who, double pull, double curve) {
    const int t =
        pull * ((who.score < 50) - 0.5) + who.trait + ew_random_normal(who.random) / 2 > 0;
    return text("%g,%d,%d,%.4f", who.score, 20 + who.number % 40, t,
                curve + 2 * t + 1.5 * who.trait + who.noise);
}

static const char *fuzzy_cutoff(applicant who) {
    return taken_up(who, 1.7, who.score / 10);
}

Test(estimates, the_flags_of_the_question_lead_to_the_effect_on_compliers) {
    const char *path = write_applicants("score,age,t,y", 4000, fuzzy_cutoff);
    assert_contains(run_flags(path, "--treatment t --outcome y").out,
                    "--running score --cutoff 50");
    assert_contains(run_flags(path, AT_50 " --treatment t").out, "the compliers");
    assert_holds(found("effect"), 2, 2.5);
    assert_holds(found("first_stage"), -0.55, 0.35);
    cr_assert_lt(found("effect").high, 4);
}

static const char *from_637(applicant who) {
    const int score = (int)(600 + 80 * who.trait), t = score >= 637;
    return text("%d,%d,%g", score, t, score / 100.0 + t + who.noise / 2);
}

Test(estimates, the_question_names_a_cutoff_that_is_not_round) {
    const char *path = write_applicants("score,t,y", 3000, from_637);
    assert_contains(ELSEWISE("init", path, "--treatment", "t", "--outcome", "y").err,
                    "'score' is about 637.");
}

static const char *curved_far_from_zero(applicant who) {
    return taken_up(who, 1.7, 1000 + 30 * tanh((who.score - 62) / 12));
}

Test(estimates, a_curve_narrows_the_bandwidth_however_far_the_outcome_is_from_zero) {
    run_flags(write_applicants("score,age,t,y", 6000, curved_far_from_zero),
              AT_50 " --treatment t");
    cr_assert_lt(found("bandwidth").value, 8);
    assert_holds(found("effect"), 2, 5);
}

static const char *no_rule(applicant who) {
    return taken_up(who, 0, 0);
}

Test(estimates, no_jump_in_take_up_leaves_no_answer) {
    const outcome run =
        run_flags(write_applicants("score,age,t,y", 2000, no_rule), AT_50 " --treatment t");
    assert_contains(run.err, "'t' has no clear jump where 'score' is 50");
    cr_assert(isnan(found("effect").value));
    cr_assert_eq(found("withheld_effect").high, INFINITY);
}

static const char *dosed(applicant who) {
    const double hours = 10 + 4 * (who.score >= 50) + who.trait;
    return text("%g,%g,%g", who.score, hours, hours / 2 + who.trait + who.noise);
}

Test(estimates, a_dose_may_jump) {
    run_flags(write_applicants("score,hours,y", 2000, dosed), AT_50 " --dose hours");
    assert_holds(found("effect"), 0.5, 0.5);
}

static const char *born(applicant who) {
    const int month = 1 + who.number % 12;
    return text("2010-%02d-%02d,%g", month, 1 + (int)(who.score / 3.6),
                month / 4.0 + (month >= 9) + who.noise / 2);
}

Test(estimates, the_score_may_be_a_date) {
    const char *path = write_applicants("born,y", 3000, born);
    assert_contains(run_flags(path, "--outcome y --running born --cutoff 2010-09-01").out,
                    "being on or after 2010-09-01 raises y");
    assert_holds(found("effect"), 1.2, 0.8);
    assert_contains(try_flags(path, "--outcome y --running born --cutoff 2010-09-31").err,
                    "'born' holds dates; give one, as in 2020-09-01");
}

static const char *explained(applicant who) {
    const double y = 2 * (who.score >= 50) + 3 * who.trait + who.noise / 2;
    return text("%g,%g,%g,%g,%g", who.score, who.trait, 2 * who.trait, y / 2, y);
}

Test(estimates, only_listed_covariates_adjust) {
    const char *path = write_applicants("score,earlier,twice,half_of_y,y", 2000, explained);
    run_flags(path, AT_50);
    const ew_estimate plain = found("effect");
    cr_assert_gt(plain.standard_error, 0.4);
    run_flags(path, AT_50 " --covariates earlier,twice");
    assert_holds(found("effect"), 2, 0.6);
    cr_assert_float_eq(found("unadjusted_effect").value, plain.value, 1e-8);
}

static const char *in_schools(applicant who) {
    ew_random school = ew_random_from((uint64_t)who.number / 25);
    const double score = 100 * ew_random_uniform(&school), luck = ew_random_normal(&school);
    return text("%.2f,s%d,%g", score, who.number / 25, 2 * (score >= 50) + luck + who.noise / 2);
}

Test(estimates, a_score_that_a_cluster_shares_counts_once) {
    const char *path = write_applicants("score,school,y", 15000, in_schools);
    assert_contains(run_flags(path, AT_50 " --exclude school --bandwidth 30").err,
                    "each value is a cluster");
    const ew_estimate unnamed = found("effect");
    run_flags(path, AT_50 " --cluster school --bandwidth 30");
    cr_assert_float_eq(found("effect").standard_error, unnamed.standard_error, 0.03);
    assert_holds(found("effect"), 2, 2);
    cr_assert_gt(found("effect").standard_error, 0.25, "360 lucks give about 0.34");
    cr_assert_gt(found("density_p").value, 0.01);
}

static const char *surveyed(applicant who) {
    const int keen = who.number % 2;
    return text("%g,%d,%g", who.score, keen ? 1 : 7, 4 * keen * (who.score >= 50) + who.noise / 2);
}

Test(estimates, weights_set_the_population) {
    run_flags(write_applicants("score,w,y", 10000, surveyed), AT_50 " --weights w");
    assert_holds(found("effect"), 0.5, 1);
}

static const char *at_most_five(applicant who) {
    const int score = who.number % 12, t = score <= 5;
    return text("%d,%d,%g", score, t, score / 3.0 + 2 * t + who.noise / 2);
}

Test(estimates, a_sharp_treatment_shows_the_side_of_the_rows_at_the_cutoff) {
    const outcome run = run_flags(write_applicants("score,t,y", 2400, at_most_five),
                                  "--treatment t --outcome y --running score --cutoff 5");
    assert_contains(run.err, "the rule is whether 'score' is at or below 5");
    assert_holds(found("effect"), 2, 1);
}

static const char *mostly_above_ten(applicant who) {
    const int score = who.number % 20, t = (score > 10) != (who.trait > 1);
    return text("%d,%d,%g", score, t, score / 3.0 + 2 * t + who.noise / 2);
}

Test(estimates, a_fuzzy_one_asks_for_it) {
    const char *path = write_applicants("score,t,y", 6000, mostly_above_ten);
    const char *flags = "--treatment t --outcome y --running score --cutoff 10";
    assert_contains(run_flags(path, flags).err, "set `treated_side: above`");
    cr_assert(isnan(found("effect").value));
    run_flags(path, text("%s --treated-side above", flags));
    assert_holds(found("effect"), 2, 1);
}
