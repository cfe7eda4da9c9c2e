/* Bad input, and the place and the remedy that its error names. */
#include "study.h"

static void expect_refusal(const char *path, const char *flags, const char *cause) {
    const outcome run = try_flags(path, text("--outcome y %s", flags));
    cr_assert_eq(run.status, 2, "%s: %s", cause, run.err);
    assert_contains(run.err, cause);
}

static const char *in_order(applicant who) {
    return text("%d,%d,%c,%s,%g", who.number - 50, who.number / 25, 'a' + who.number % 3,
                who.number % 40 == 7 ? "" : text("%d", who.number), who.noise);
}

static const char *write_in_order(void) {
    return write_applicants("score,band,grade,patchy,y", 100, in_order);
}

Test(refusals, a_side_needs_rows_and_scores) {
    const char *path = write_in_order();
    expect_refusal(
        path, "--running score --cutoff 500",
        "no row with an outcome has 'score' at or above 500: it is below 500 in 100 rows "
        "(1, 2, 3, 4, 5, ...); give a `cutoff`");
    expect_refusal(path, "--running score --cutoff -47",
                   "'score' is below -47 only in 3 rows (1, 2, 3), and each side needs 10");
    expect_refusal(path, "--running band --cutoff 2", "'band' has only two values below 2");
    expect_refusal(path, "--running score --cutoff 0 --bandwidth 2.5",
                   "takes in fewer than 3 different values of 'score' below 0");
}

Test(refusals, the_score_and_the_cutoff_are_numbers) {
    const char *path = write_in_order();
    expect_refusal(path, "--running grade --cutoff 1",
                   "'grade' is named for `running`, but holds text");
    expect_refusal(path, "--running score --cutoff half", "the `cutoff` is 'half'");
    expect_refusal(path, "--running score", "also give `cutoff`");
    expect_refusal(path, "--running y --cutoff 0", "outcome");
    expect_refusal(path, "--running score --cutoff 0 --treatment grade", "keep two arms");
}

Test(refusals, rows_without_a_score_are_named) {
    assert_contains(run_flags(write_in_order(), "--outcome y --running patchy --cutoff 50").err,
                    "left out 3 rows (8, 48, 88) with no value of 'patchy'");
}
