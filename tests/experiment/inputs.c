#include "trial.h"

static void assert_refused(outcome run, const char *cause) {
    cr_assert_eq(run.status, 2, "%s: %s", cause, run.err);
    assert_contains(run.err, cause);
}

static const char *visits(person *who) {
    const int user = who->row / 2;
    return text("u%d,%d,%s,%d,%c,%d,%.2f", user, who->row == 7 ? 0 : user,
                who->row == 11 ? "" : text("%d", user), user % 4, "abc"[who->row % 3], user % 2,
                who->y);
}

static const char *file(void) {
    return write_study("user,twice,gap,shop,page,t,y", 200, 1, visits);
}

Test(inputs, a_unit_needs_an_id_and_one_arm) {
    assert_refused(TRY(file(), "--unit", "twice"), "rows 1 and 8 have the same 'twice'");
    assert_refused(TRY(file(), "--unit", "gap"), "row 12 has no 'gap'");
    assert_refused(TRY(file(), "--unit", "shop"), "arm '0' has 2 values of 'shop'");
    assert_refused(TRY(file(), "--unit", "user", "--by", "page"), "differs between row 2 and");
}

Test(inputs, a_split_has_a_share_for_each_arm_and_sums_to_one) {
    ANALYSE(file(), "--split", "0.5,0.5");
    assert_refused(TRY(file(), "--split", "0.5,0.6"), "error: init: `split` sums to 1.1, and must");
    assert_refused(TRY(file(), "--split", "0.5"), "a share for each of the 2 arms");
    assert_refused(TRY(file(), "--split", "1,0"), "a share above 0");
    assert_refused(TRY(file(), "--split", "half,half"), "holds 'half'");
    assert_refused(TRY(file(), "--split", "0=0.5,2=0.5"), "no place for '2'");
}

Test(inputs, a_metric_is_a_column_of_numbers_or_a_ratio) {
    assert_refused(TRY(file(), "--metrics", "page"), "the metric 'page' holds text");
    assert_refused(TRY(file(), "--metrics", "y/shop/gap"), "neither a column nor a ratio");
    assert_refused(TRY(file(), "--metrics", "y/visits"), "'visits'");
    assert_refused(TRY(file(), "--metrics", "t"), "but is the treatment");
}

Test(inputs, a_unit_alone_does_not_call_it_up) {
    assert_refused(ELSEWISE("init", file(), "--treatment", "t", "--outcome", "y", "--unit", "user"),
                   "also give");
}

Test(inputs, it_conforms) {
    const outcome run = ELSEWISE("check", "experiment");
    cr_assert_eq(run.status, 0, "%s", run.out);
}
