/* Properties: however a date or a quantity is typed, it is read as the value that it stands for. */
#include <elsewise/sdk/random.h>
#include <math.h>
#include <time.h>

#include "base/scope.h"
#include "checks/names.h"
#include "samples.h"
#include "table/dates.h"

enum { ROWS = 120 };

static const ew_rows *rows_with_x(const char *const *cells) {
    const char *path = scratch("amounts.csv");
    FILE *file = fopen(path, "w");
    cr_assert(file);
    fputs("t,y,x\n", file);
    for (int i = 0; i < ROWS; i++)
        fprintf(file, "%d,%d.5,\"%s\"\n", i % 2, i * 7 % 11, cells[i]);
    cr_assert_eq(fclose(file), 0);
    return all_rows(path, "");
}

static void assert_read_as(const char *const *cells, const double *values, double tolerance) {
    const ew_rows *rows = rows_with_x(cells);
    const int64_t width = rows->schema->feature_count;
    for (int64_t j = 1; j < width; j++) /* only a date's cycles may follow */
        cr_assert(ew_feature_at(rows->schema, j)->source, "'%s' is not read as a number", cells[0]);
    const double origin = ew_feature_at(rows->schema, 0)->origin;
    for (int i = 0; i < ROWS; i++)
        if (fabs(rows->covariates[i * width] + origin - values[i]) > tolerance)
            cr_assert_fail("'%s' is read as %.9g, not %.9g", cells[i],
                           rows->covariates[i * width] + origin, values[i]);
}

Test(amounts, dates_in_any_spelling_are_days) {
    static const struct {
        const char *format;
        int seconds; /* the smallest step that it shows */
    } spellings[] = {
        {"%Y-%m-%d", 86400},     {"%d/%m/%Y", 86400},    {"%m/%d/%Y", 86400},
        {"%-d.%-m.%y", 86400},   {"%d-%b-%y", 86400},    {"%d%^b%Y", 86400},
        {"%B %-dth, %Y", 86400}, {"%A %d %B %Y", 86400}, {"%Y%m%d", 86400},
        {"%FT%TZ", 1},           {"%F %T.000-05:30", 1}, {"%m/%d/%y %I:%M %p", 60},
        {"%a %b %e %T %Y", 1},   {"%Y%m%dT%H%M%S", 1},   {"%d/%m/%Y %H:%M CET", 60},
        {"%d%^b%Y:%T", 1},       {"%F %R UTC+2", 60},    {"%a %b %d %T +0100 %Y", 1},
        {"%Y/%b/%d", 86400},
    };
    for (int seed = 0; seed < 4 * EW_COUNT(spellings); seed++) {
        ew_random random = ew_random_from(seed);
        const int64_t k = seed % EW_COUNT(spellings), step = spellings[k].seconds;
        const int64_t first = -7000 + ew_random_below(&random, 20000);
        const char *cells[ROWS];
        double days[ROWS];
        for (int i = 0; i < ROWS; i++) {
            const time_t seconds =
                86400 * first + ew_random_below(&random, 86400L * 9000 / step) * step;
            struct tm calendar;
            char spelt[64];
            cr_assert(
                strftime(spelt, sizeof spelt, spellings[k].format, gmtime_r(&seconds, &calendar)));
            cells[i] = text("%s", spelt);
            days[i] = (double)seconds / 86400; /* by its own clock, whatever the offset */
        }
        assert_read_as(cells, days, 0.002);
    }
}

Test(amounts, dates_and_times_are_told_from_what_looks_like_them) {
    static const struct {
        const char *text;
        double days, hours;
    } cases[] = {{"Tues 2 Sept 1975", 2070, 0},
                 {"Apr-70", 90, 0},
                 {"1970-01-02 00:30-05:30", 1.25, 6},
                 {"1970-01-02 14:00 UTC+2", 1.5, 12},
                 {"1970-02", 31, 0},
                 {"2:30 p.m.", INFINITY, 14.5},
                 {"12:15 AM", INFINITY, 0.25},
                 {"100:00:45,0", INFINITY, 100.0125}};
    ew_date date;
    for (int k = 0; k < EW_COUNT(cases); k++) {
        cr_assert(ew_parse_date(cases[k].text, &date), "%s", cases[k].text);
        cr_assert_eq(ew_days_of(&date, EW_DAY_FIRST, 1950), cases[k].days, "%s", cases[k].text);
        cr_assert_float_eq(date.hours, cases[k].hours, 1e-12, "%s", cases[k].text);
    }
    static const char *const others[] = {"1.2.3",  "1:2",   "10:300",  "Marketing 2005", "Apr 05",
                                         "200504", "18-24", "1/2/205", "2005-13"};
    for (int k = 0; k < EW_COUNT(others); k++)
        cr_assert_not(ew_parse_date(others[k], &date), "%s", others[k]);
}

Test(amounts, quantities_in_any_spelling_are_numbers) {
    static const char *const forms[][2] = {
        /* above and below 0 */
        {"%.2f kg", "-%.2f kg"},
        {"%.2fKG", "-%.2fkg"},
        {"%.2f \u00B0C", "\u2212%.2f \u00B0C"},
        {"%.2f kg/m2", "-%.2f kg/m2"},
        {" $ %.2f ", " $ (%.2f)"},
        {"%.2f \u20AC", "(%.2f) \u20AC"},
        {"USD %.2f", "USD -%.2f"},
        {"%.2f EUR", "(%.2f) EUR"},
        {"%.2f", "%.2f-"},
        {"%.2f days", "-%.2f day"},
        {"%.2e mol", "-%.2e mol"},
    };
    for (int seed = 0; seed < 4 * EW_COUNT(forms); seed++) {
        ew_random random = ew_random_from(seed);
        const char *cells[ROWS];
        double values[ROWS];
        for (int i = 0; i < ROWS; i++) {
            values[i] = (double)(ew_random_below(&random, 1999) - 999) / 100;
            char *cell = text(forms[seed % EW_COUNT(forms)][values[i] < 0], fabs(values[i]));
            if (seed / EW_COUNT(forms) % 2)
                *strchr(cell, '.') = ',';
            cells[i] = cell;
        }
        assert_read_as(cells, values, 1e-5);
    }
}

Test(amounts, labels_that_look_like_amounts_stay_levels) {
    static const char *const columns[] = {"18-24|25-34|35+",
                                          "1st|2nd|3rd",
                                          "10 mg|20 mg|placebo",
                                          "v1|v2|v3",
                                          "2020-01-01|2021-01-01|2022-01-01",
                                          "unknown|refused|none",
                                          "<5|5-9|>9"};
    for (int64_t k = 0; k < EW_COUNT(columns); k++)
        cr_assert_eq(all_rows(file_with_x(columns[k], 30, ""), "")->schema->feature_count, 3, "%s",
                     columns[k]);
    assert_contains(csv_refusal(file_with_x("950|1.2k|3.5k|800|700", 30, ""), ""), "holds '1.2k'");
    assert_contains(csv_refusal(file_with_x("12%|0.2|20", 30, ""), ""),
                    "holds '20', but other rows hold percentages");
    assert_contains(
        csv_refusal(write_text("g.csv", "t,y,x\n0,1,7 g\n1,2,\"1,234 g\"\n0,3,8 g\n1,4,9 g\n"),
                    ", test_fraction: 0"),
        ":3: column 3, 'x', holds '1,234 g', and no other number shows");
}

Test(amounts, a_frame_gives_what_its_file_gives) {
    double arms[ROWS], outcomes[ROWS], codes[ROWS];
    const char *dates[ROWS], *weights[ROWS], *content = "t,y,code,seen,weight\n";
    for (int i = 0; i < ROWS; i++) {
        arms[i] = i % 2, outcomes[i] = i == 9 ? 1e6 : i * 7 % 11, codes[i] = i % 9 ? i % 7 : -1;
        dates[i] = text("%d/%d/2020", 1 + i % 28, 1 + i % 11);
        weights[i] = i % 13 ? text(" %d.5 kg ", 50 + i * 5 % 37) : "unknown";
        content = text("%s%g,%g,%g,%s,%s\n", content, arms[i], outcomes[i], codes[i], dates[i],
                       weights[i]);
    }
    const ew_frame_column columns[] = {{"t", .numbers = arms},
                                       {"y", .numbers = outcomes},
                                       {"code", .numbers = codes},
                                       {"seen", .texts = dates},
                                       {"weight", .texts = weights}};
    const ew_frame frame = {sizeof frame, sizeof *columns, ROWS, EW_COUNT(columns), columns};
    const ew_rows *expected =
        load_csv(write_text("frame.csv", content), ", missing: -1")->train->rows;
    cr_assert_eq(expected->schema->feature_count, 6); /* with the weekday */
    runtime_of(test_host())->frame = &frame;
    assert_same_rows(load_data("csv", "{treatment: t, outcome: y, missing: -1}", 1)->train->rows,
                     expected);
}

Test(amounts, words_show_which_way_is_good) {
    static const struct {
        const char *text;
        int goodness;
    } cases[] = {{"Alive", 1},  {"DEAD", -1},         {"Not recovered", -1}, {"relapse-free", 1},
                 {"dth30", -1}, {"days_to_death", 0}, {"pain_relief", 0},    {"deadline", 0}};
    for (int64_t k = 0; k < EW_COUNT(cases); k++)
        cr_expect_eq(goodness_of(cases[k].text), cases[k].goodness, "%s", cases[k].text);
}
