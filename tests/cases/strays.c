/* Values and rows that do not belong with the others. */
#include "trial.h"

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

static const char *small_loss(person *who) {
    who->y = who->row % 10 == 3 ? -9 : who->y + 12;
    return plain(who);
}

/* The reading in which the value is missing. */
static const reading *as_missing(const trial *tried) {
    cr_assert_eq(tried->reading_count, 2, "%s", tried->summary);
    cr_assert_str_eq(tried->readings->setting, "strays: keep");
    return &tried->readings[1];
}

Test(strays, are_asked_about_and_one_reading_is_right) {
    static const struct {
        row_writer *write;
        const char *sight;
    } cases[] = {{stray_outcome, "'y' holds a value in row 18 (line 19), far"},
                 {stray_covariate, "'a' holds a value in row 18 (line 19), far"},
                 {coded_gaps, "'a' holds -999 in 50 rows, far"},
                 {small_loss, "'y' holds -9 in 150 rows, far"}};
    for (int k = 0; k < EW_COUNT(cases); k++)
        for (int seed = 0; seed < SEEDS; seed++) {
            const trial tried =
                try_quickly(write_study("a,b,t,y", PLAIN_ROWS, seed, cases[k].write));
            assert_contains(as_missing(&tried)->question, cases[k].sight);
            assert_near(as_missing(&tried)->effect, 2, 0.35);
            if (!as_missing(&tried)->decisive)
                assert_answers(&tried, 2, 0.35);
        }
}

static const char *in_a_long_tail(person *who) {
    who->y = who->row == 17 ? 9999 : exp(who->y / 1.5);
    return plain(who);
}

static const char *question_on(const char *header, row_writer *write) {
    const trial tried = try_quickly(write_study(header, PLAIN_ROWS, 0, write));
    return as_missing(&tried)->question;
}

Test(strays, a_code_stands_out_from_a_long_tail) {
    assert_contains(question_on("a,b,t,y", in_a_long_tail), "row 18 (line 19), far");
}

/* Each of the values in turn, beside the plain study. */
static const int *cycle_of_values;

static const char *with_value(person *who) {
    return text("%d,%s", cycle_of_values[who->row % 6], plain(who));
}

static trial try_values(const int values[6]) {
    cycle_of_values = values;
    return try_quickly(write_study("answer,a,b,t,y", 600, 0, with_value));
}

Test(strays, a_code_that_changes_nothing_is_a_line_in_the_report_and_no_warning) {
    static const struct {
        int values[6];
        const char *sight;
    } cases[] = {{{1, 2, 3, 4, 5, 9}, "holds 9 in 100 rows"},
                 {{-9, -8, 0, 1, 2, 3}, "holds -9 in 100 rows and -8 in 100 rows"},
                 {{18, 40, 84, 85, 99, 60}, "holds 99 in 100 rows"}};
    for (int k = 0; k < EW_COUNT(cases); k++) {
        const trial tried = try_values(cases[k].values);
        assert_contains(as_missing(&tried)->question, cases[k].sight);
        assert_contains(read_file(text("%s/report.html", tried.results), NULL), cases[k].sight);
        assert_answers(&tried, 2, 0.55);
        cr_assert_str_empty(tried.warnings);
    }
}

static const char *codes_and_a_slip(person *who) {
    const int age = who->row == 1 ? 50000 : who->row % 10 == 0 ? -9 : 20 + who->row % 59;
    return text("%d,%s", age, plain(who));
}

Test(strays, a_slip_does_not_hide_the_codes) {
    assert_contains(question_on("age,a,b,t,y", codes_and_a_slip),
                    "a value in row 2 (line 3) and -9 in 150 rows");
}

static const char *capped(person *who) {
    const int score = who->row % 150 == 0 ? 99 : who->row < 3 ? 87 + who->row : who->row % 50;
    return text("%d,%s", score, plain(who));
}

Test(strays, a_scale_or_a_cap_is_no_code) {
    static const int scales[][6] = {{-7, 0, 7, 14, 21, 28}, {-3, -2, -1, 1, 2, 3},
                                    {-1, 0, 1, 2, 3, 4},    {1, 3, 9, 1, 3, 9},
                                    {4, 5, 6, 7, 8, 9},     {10, 25, 60, 99, 10, 25}};
    for (int k = 0; k < EW_COUNT(scales); k++) {
        const trial tried = try_values(scales[k]);
        assert_silent(&tried);
    }
    const trial tried = try_quickly(write_study("score,a,b,t,y", PLAIN_ROWS, 0, capped));
    assert_silent(&tried);
}

Test(strays, the_user_has_the_last_word) {
    const char *path = write_study("a,b,t,y", PLAIN_ROWS, 0, stray_outcome);
    const trial kept = try_settings(path, "strays: keep"),
                omitted = try_settings(path, "strays: omit");
    cr_assert(kept.reading_count == 0 && omitted.reading_count == 0);
    cr_assert_gt(fabs(kept.effect.value - 2), 1);
    assert_answers(&omitted, 2, 0.35);
    assert_contains(omitted.messages, "that is read as missing");
    const trial coded =
        try_settings(write_study("a,b,t,y", PLAIN_ROWS, 0, coded_gaps), "missing: -999.0");
    assert_silent(&coded);
    assert_answers(&coded, 2, 0.35);
}

static const char *units(person *who) {
    return text("%s%s", who->row ? "" : "kg,cm,0/1,mmHg\n", plain(who));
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

Test(strays, rows_of_units_or_totals_are_left_out_and_a_level_of_that_name_is_not) {
    for (int seed = 0; seed < SEEDS; seed++) {
        trial tried = try_quickly(write_study("a,b,t,y", PLAIN_ROWS, seed, units));
        assert_contains(tried.warnings, "left out row 1 (line 2), with units");
        assert_answers(&tried, 2, 0.35);

        tried = try_quickly(write_study("kind,a,b,t,y", PLAIN_ROWS, seed, subtotals));
        assert_contains(tried.warnings,
                        "left out 150 rows with the totals of other rows: row 11 (line 12)");
        assert_answers(&tried, 2, 0.35);

        tried = try_quickly(write_study("kind,a,b,t,y", PLAIN_ROWS, seed, operations));
        assert_silent(&tried);
    }
}
