/* Rows that are no panel, for both designs. */
#include "study.h"

/* Twelve untreated units over three years come after the rows given. */
static const char *after(const char *rows) {
    const char *table = text("unit,year,t,y\n%s", rows);
    for (int i = 0; i < 36; i++)
        table = text("%sc%d,%d,0,%.2f\n", table, i / 3, 2001 + i % 3, 2 + sin(i));
    return write_text("rows.csv", table);
}

static void refused_by_both(const char *path, const char *cause) {
    assert_refused(path, PANEL, cause);
    assert_refused(path, PANEL " --design synthetic_control", cause);
}

Test(input, names_the_rows_at_fault) {
    refused_by_both(after("a,2001,0,1\na,2002,1,2\na,2002,1,3\n"),
                    "rows 2 and 3 have the same 'unit' and the same 'year'");
    refused_by_both(after("a,2001,1,1\na,2002,1,2\na,2003,0,3\n"),
                    "switches off: row 1 is treated, and row 3");
    refused_by_both(after("a,2001,1,1\na,2002,1,2\na,2003,1,3\n"),
                    "no period before adoption: every treated unit is so from its first row, such "
                    "as row 1");
    refused_by_both(after("a,2001,0,1\na,,1,2\na,2003,1,3\n"), "row 2 has no value of 'year'");
}

static void together(cell *row) {
    row->first = 3;
}

Test(input, needs_a_unit_to_compare_with) {
    const char *path = write_panel(together, 10, 6, 1);
    assert_refused(path, PANEL, "no unit to compare with");
    assert_refused(path, PANEL " --method sdid", "too few units to compare with");
    assert_refused(path, "--period year --treatment t --outcome y", "also name the `unit`");
}

static void unsettled(cell *row) {
    row->first = row->unit == 1 && row->period == 5 ? 4 : row->unit % 2 * 3;
}

Test(input, needs_one_cohort_for_a_unit) {
    assert_refused(write_panel(unsettled, 10, 6, 1), PANEL " --cohort first",
                   "rows 7 and 12 are of one unit but differ in 'first'");
}

/* The treated gain 1 in the later period. */
static const char *two_waves(const char *early, const char *late, int wrong_row) {
    const char *table = "unit,year,first,t,y\n";
    for (int i = 0; i < 40; i++)
        table =
            text("%s%d,%s,%s,%d,%.2f\n", table, i / 2, i % 2 ? late : early, i % 4 > 1 ? late : "",
                 (i % 4 == 3) != (i + 1 == wrong_row), (i % 4 == 3) + i % 2 + sin(i) / 20);
    return write_text("waves.csv", table);
}

Test(input, orders_periods_only_where_that_is_plain) {
    analyse(two_waves("pre", "post", 0), PANEL " --cohort first");
    assert_holds(estimate_of("all", "effect"), 1, 0.2);
    analyse(two_waves("2020Q4", "2021Q1", 0), PANEL " --cohort first --categorical first");
    assert_holds(estimate_of("all", "effect"), 1, 0.2);
    assert_refused(two_waves("spring", "autumn", 0), PANEL, "order in time is not plain");
}

Test(input, needs_the_treatment_to_agree_with_the_cohort) {
    assert_refused(two_waves("2001", "2002", 8), PANEL " --cohort first",
                   "row 8 is untreated by 't', which does not agree with its 'first'");
}
