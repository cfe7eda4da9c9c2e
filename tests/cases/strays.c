/* Values and rows that do not belong with the others. */
#include "study.h"

static const char *plain(person *who) {
    return text("%.3f,%.3f,%d,%.3f", who->a, who->b, who->t, who->y);
}

static const char *stray_outcome(person *who) {
    who->y = who->row == 17 ? 9999 : who->y;
    return plain(who);
}

static const char *stray_covariate(person *who) {
    who->a = who->row == 17 ? 1e9 : who->a;
    return plain(who);
}

static const char *coded_gaps(person *who) {
    who->a = who->row % 30 == 17 ? -999 : who->a;
    return plain(who);
}

static const char *in_a_long_tail(person *who) {
    who->y = who->row == 17 ? 9999 : exp(who->y / 1.5);
    return plain(who);
}

static const char *units(person *who) {
    return text("%s%s", who->row ? "" : "kg,cm,0/1,mmHg\n", plain(who));
}

Test(strays, are_named_and_do_not_move_the_effect) {
    static const struct {
        row_writer *write;
        const char *warning;
    } cases[] = {{stray_outcome, "the outcome 'y' holds 9999 in row 18 (line 19)"},
                 {stray_covariate, "column 'a' holds 1000000000 in row 18 (line 19)"},
                 {coded_gaps, "column 'a' holds -999 in row 18 (line 19)"},
                 {units, "left out row 1 (line 2), with units"}};
    for (int64_t k = 0; k < EW_COUNT(cases); k++)
        for (int seed = 0; seed < SEEDS; seed++) {
            const trial tried = try_file(write_study("a,b,t,y", PLAIN_ROWS, seed, cases[k].write));
            assert_contains(tried.warnings, cases[k].warning);
            assert_effect(tried, 2);
        }
}

Test(strays, a_code_stands_out_from_a_long_tail) {
    assert_contains(try_file(write_study("a,b,t,y", PLAIN_ROWS, 0, in_a_long_tail)).warnings,
                    "holds 9999 in row 18 (line 19), far");
}

/* Each of the values in turn, beside the plain study. */
static const int *cycle_of_values;

static const char *with_value(person *who) {
    return text("%d,%s", cycle_of_values[who->row % 6], plain(who));
}

static trial try_values(const int values[6]) {
    cycle_of_values = values;
    return try_file(write_study("answer,a,b,t,y", PLAIN_ROWS, 0, with_value));
}

Test(strays, a_code_just_beyond_the_other_values_is_named) {
    assert_contains(try_values((int[]){1, 2, 3, 4, 5, 9}).warnings, "holds 9 in row 6 (line 7)");
    assert_contains(try_values((int[]){-9, -8, 0, 1, 2, 3}).warnings, "other values (0 to 3)");
    assert_contains(try_values((int[]){18, 40, 84, 85, 99, 60}).warnings, "holds 99 in row 5");
}

static const char *codes_and_a_slip(person *who) {
    const int age = who->row == 1 ? 50000 : who->row % 10 == 0 ? -9 : 20 + who->row % 59;
    return text("%d,%s", age, plain(who));
}

Test(strays, a_slip_does_not_hide_the_codes) {
    assert_contains(try_file(write_study("age,a,b,t,y", PLAIN_ROWS, 0, codes_and_a_slip)).warnings,
                    "146 more, far from its other values (20 to 78)");
}

static const char *capped(person *who) {
    const int score = who->row % 150 == 0 ? 99 : who->row < 3 ? 87 + who->row : who->row % 50;
    return text("%d,%s", score, plain(who));
}

Test(strays, a_scale_or_a_cap_is_no_code) {
    static const int scales[][6] = {{-7, 0, 7, 14, 21, 28}, {-3, -2, -1, 1, 2, 3},
                                    {-1, 0, 1, 2, 3, 4},    {1, 3, 9, 1, 3, 9},
                                    {4, 5, 6, 7, 8, 9},     {10, 25, 60, 99, 10, 25}};
    for (int64_t k = 0; k < EW_COUNT(scales); k++)
        assert_no_warning(try_values(scales[k]));
    assert_no_warning(try_file(write_study("score,a,b,t,y", PLAIN_ROWS, 0, capped)));
}

static const char *small_loss(person *who) {
    who->y = who->row % 10 == 3 ? -9 : who->y + 12;
    return plain(who);
}

Test(strays, an_outcome_that_may_be_a_loss_is_named_and_kept) {
    const char *path = write_study("a,b,t,y", PLAIN_ROWS, 0, small_loss);
    const trial tried = try_file(path), kept = try_options(path, "strays: keep");
    assert_contains(tried.warnings, "the outcome 'y' holds -9 in row 4 (line 5)");
    assert_no_warning(kept);
    cr_assert_eq(tried.effect, kept.effect);
}

Test(strays, the_user_has_the_last_word) {
    const char *path = write_study("a,b,t,y", PLAIN_ROWS, 0, stray_outcome);
    const trial kept = try_options(path, "strays: keep, test_fraction: 0");
    assert_no_warning(kept);
    cr_assert_gt(fabs(kept.effect - 2), 1);
    assert_no_warning(
        try_options(write_study("a,b,t,y", PLAIN_ROWS, 0, coded_gaps), "missing: -999.0"));
}

static const char *subtotals(person *who) {
    static double sum;
    sum = (who->row % 10 ? sum : 0) + who->y;
    const char *row = text("r%d,%s", who->row / 10 % 3, plain(who));
    return who->row % 10 < 9 ? row : text("%s\nSubtotal,,,1,%.3f", row, sum);
}

static const char *operations(person *who) {
    return text("%s hip,%s", who->row % 7 ? "Partial" : "Total", plain(who));
}

Test(strays, rows_of_totals_are_told_from_a_level_of_that_name) {
    for (int seed = 0; seed < SEEDS; seed++) {
        const trial tried = try_file(write_study("kind,a,b,t,y", PLAIN_ROWS, seed, subtotals));
        assert_contains(tried.warnings,
                        "left out 150 rows with the totals of other rows: row 11 (line 12)");
        assert_effect(tried, 2);
        assert_no_warning(try_file(write_study("kind,a,b,t,y", PLAIN_ROWS, seed, operations)));
    }
}
