/* Signs that the two sides of a cutoff are not alike. */
#include "study.h"

static const char *nudged_over(applicant who, double score) {
    score += score >= 46 && score < 50 && who.trait > 0 ? 4 : 0;
    return text("%g,%g", score, who.trait + who.noise);
}

static const char *retaken(applicant who) {
    return nudged_over(who, who.score);
}

static const char *retaken_in_whole_marks(applicant who) {
    return nudged_over(who, floor(who.score));
}

Test(checks, sorting_withholds_the_answer) {
    line_writer *const worlds[] = {retaken, retaken_in_whole_marks};
    for (int k = 0; k < EW_COUNT(worlds); k++) {
        const outcome run = run_flags(write_applicants("score,y", 8000, worlds[k]), AT_50);
        assert_contains(run.err, "More rows have 'score' just at or above 50");
        cr_assert_lt(found("density_p").value, 0.001);
        cr_assert(isnan(found("effect").value));
    }
}

static const char *with_covariates(applicant who) {
    const int t = who.score >= 50;
    return text("%g,%g,%g,%g,%g", who.score, who.trait + t, ew_random_normal(who.random),
                pow(who.score, 4), 2 * t + who.trait + who.noise / 2);
}

Test(checks, a_covariate_that_jumps_is_named_and_does_not_adjust) {
    const char *path = write_applicants("score,later,age,power,y", 4000, with_covariates);
    const outcome run = run_flags(path, AT_50 " --covariates later,age,power");
    assert_contains(run.err, "a jump at the cutoff in 'later' (p < 0.001)");
    assert_holds(found("effect"), 2, 1);
    cr_assert_lt(found("balance_p").value, 0.001);
    assert_contains(result_file("cutoff_balance.csv"), ",age,");
}

static const char *in_many_towns(applicant who) {
    return text("%g,t%d,%g", who.score, who.number % 40, who.noise);
}

Test(checks, too_many_covariates_are_not_used) {
    const char *path = write_applicants("score,town,y", 400, in_many_towns);
    assert_contains(run_flags(path, AT_50 " --covariates town").err, "too few to adjust for");
    cr_assert(isfinite(found("effect").low));
}

static const char *lost_below(applicant who) {
    const int lost = who.score < 50 && who.trait < -0.3;
    return text("%g,%s", who.score, lost ? "" : text("%g", who.trait + who.noise));
}

Test(checks, outcomes_that_go_missing_on_one_side_are_no_sorting) {
    const outcome run = run_flags(write_applicants("score,y", 4000, lost_below), AT_50);
    assert_contains(run.err, "Just below 50, the share of rows that lack 'y' is higher");
    cr_assert(isnan(found("effect").value));
    cr_assert_gt(found("density_p").value, 0.01);
}

static const char *events_far_away(applicant who) {
    return text("%g,%d", who.score, who.score > 90 && who.trait > 0);
}

Test(checks, no_events_near_the_cutoff_are_no_proof_of_no_effect) {
    const char *path = write_applicants("score,y", 500, events_far_away);
    assert_contains(run_flags(path, AT_50 " --bandwidth 10").err, "has the same 'y'");
    cr_assert(isnan(found("effect").value));
}

static const char *in_two_districts(applicant who) {
    return text("%g,%s,%g", who.score, who.score < 50 ? "north" : "south", who.noise);
}

Test(checks, one_cluster_a_side_gives_no_answer) {
    const char *path = write_applicants("score,district,y", 500, in_two_districts);
    assert_contains(run_flags(path, AT_50 " --cluster district").err, "too few clusters");
    cr_assert(isnan(found("effect").value));
}
