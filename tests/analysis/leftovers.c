/* Confounding that the helper models leave behind: small groups, cycles and gaps. The effect is
 * always 1. */
#include "study.h"

#include <math.h>
#include <string.h>
#include <time.h>

/* Three rows a village. Its level raises the outcome and, if it confounds, x and the chance of
 * treatment. So x has one slope within villages and another between them. */
static void write_villager(FILE *file, ew_random *random, int64_t row, double confounding) {
    const double level = row / 3 % 2 ? 1 : -1, x = confounding * level + ew_random_normal(random);
    const int treated = ew_random_uniform(random) < 1 / (1 + exp(-confounding * level - x));
    fprintf(file, "%d,%g,%g,v%ld\n", treated, treated + 2 * level + x + ew_random_normal(random), x,
            (long)row / 3);
}

static void write_confounded(FILE *file, ew_random *random, int64_t row) {
    write_villager(file, random, row, 1);
}

static void write_unconfounded(FILE *file, ew_random *random, int64_t row) {
    write_villager(file, random, row, 0);
}

static const char *run_villages(line_writer *write_line, const char *role) {
    return run_file(write_study("t,y,x,village", 1200, 1, write_line), role, "aipw: on");
}

static void assert_corrected(const char *results, ew_estimate within) {
    const ew_estimate effect = estimate_in(results, "1", "all", "effect");
    cr_assert_gt(effect.value - 2 * effect.standard_error, 1, "the world is too easy");
    assert_holds(effect, 1);
    assert_holds(within, 1);
    cr_assert_lt(within.high - within.low, 0.5);
    assert_contains(report_of(results), "may be biased too");
}

Test(leftovers, levels_too_small_to_learn_are_compared_within) {
    const char *results = run_villages(write_confounded, "categorical: [village]");
    assert_corrected(results, estimate_in(results, "1", "village", "effect_within_levels"));
}

Test(leftovers, clusters_that_confound_are_compared_within) {
    const char *results = run_villages(write_confounded, "cluster: village");
    assert_corrected(results, estimate_in(results, "1", "all", "effect_within_clusters"));
}

Test(leftovers, harmless_levels_raise_no_alarm) {
    const char *results = run_villages(write_unconfounded, "categorical: [village]");
    assert_holds(estimate_in(results, "1", "village", "effect_within_levels"), 1);
    cr_assert_null(strstr(report_of(results), "may be biased too"));
}

Test(leftovers, harmless_clusters_change_nothing) {
    const char *results = run_villages(write_unconfounded, "cluster: village");
    cr_assert(isnan(estimate_in(results, "1", "all", "effect_within_clusters").value));
    cr_assert_null(strstr(report_of(results), "may be biased too"));
}

static void write_treated_whole(FILE *file, ew_random *random, int64_t row) {
    const long village = (long)row / 3;
    fprintf(file, "%ld,%g,0,v%ld\n", village % 2, (double)(village % 2) + ew_random_normal(random),
            village);
}

Test(leftovers, levels_that_were_treated_whole_have_nothing_to_compare) {
    const char *results = run_villages(write_treated_whole, "categorical: [village]");
    cr_assert(isnan(estimate_in(results, "1", "village", "effect_within_levels").value));
    cr_assert(isfinite(estimate_in(results, "1", "all", "effect").high));
}

/* The firms that do best adopt the treatment, in various years, and all grow. Between firms, the
 * effect seems to change with the year. */
static void write_firm_year(FILE *file, ew_random *random, int64_t row) {
    const long firm = (long)row / 10, year = (long)row % 10;
    const int adopts = firm % 2 == 1, treated = adopts && year >= 3 + firm / 2 % 5;
    fprintf(file, "%d,%g,%ld,f%ld\n", treated,
            treated + 3 * adopts + 0.3 * (double)year + ew_random_normal(random), year, firm);
}

Test(leftovers, a_confounded_pattern_of_effects_is_not_carried_into_the_groups) {
    const char *path = write_study("t,y,year,firm", 3000, 1, write_firm_year);
    const char *results = run_file(path, "cluster: firm", "aipw: on");
    assert_corrected(results, estimate_in(results, "1", "all", "effect_within_clusters"));
}

static void write_gappy(FILE *file, ew_random *random, double sway) {
    const double x = ew_random_normal(random);
    const int treated = ew_random_uniform(random) < 1 / (1 + exp(-x));
    fprintf(file, "%d,%g,", treated, treated + sway * x + ew_random_normal(random));
    if (ew_random_uniform(random) < 0.7)
        fprintf(file, "%g", x);
    fputc('\n', file);
}

static void write_gappy_confounder(FILE *file, ew_random *random, int64_t row) {
    (void)row;
    write_gappy(file, random, 1);
}

static void write_gappy_bystander(FILE *file, ew_random *random, int64_t row) {
    (void)row;
    write_gappy(file, random, 0);
}

Test(leftovers, a_confounder_with_gaps_is_checked_on_complete_rows) {
    const char *results =
        run_file(write_study("t,y,x", 2000, 1, write_gappy_confounder), "", "aipw: on");
    assert_corrected(results, estimate_in(results, "1", "all", "effect_on_complete_rows"));
    assert_contains(report_of(results), "Rows that lack &#39;x&#39;");
}

Test(leftovers, harmless_gaps_raise_no_alarm) {
    const char *results =
        run_file(write_study("t,y,x", 2000, 1, write_gappy_bystander), "", "aipw: on");
    const ew_estimate effect = estimate_in(results, "1", "all", "effect");
    assert_holds(effect, 1);
    cr_assert_lt(effect.high - effect.low, 6 * effect.standard_error);
    cr_assert_null(strstr(report_of(results), "may be biased too"));
}

static void write_graded(FILE *file, ew_random *random, const char *const spellings[4]) {
    const int grade = (int)(3 * ew_random_uniform(random));
    const int treated = ew_random_uniform(random) < 1 / (1 + exp(1.2 * (1 - grade)));
    const double y = treated + 1.5 * grade + ew_random_normal(random);
    fprintf(file, "%d,%g,%s\n", treated, y, spellings[ew_random_uniform(random) < 0.3 ? 3 : grade]);
}

static void write_unknown_grade(FILE *file, ew_random *random, int64_t row) {
    (void)row;
    write_graded(file, random, (const char *[]){"mild", "moderate", "severe", "Not recorded"});
}

static void write_zero_for_gap(FILE *file, ew_random *random, int64_t row) {
    (void)row;
    write_graded(file, random, (const char *[]){"70", "80", "95", "0"});
}

Test(leftovers, a_word_or_a_zero_that_hides_a_value_is_a_gap) {
    line_writer *const writers[] = {write_unknown_grade, write_zero_for_gap};
    for (int64_t k = 0; k < EW_COUNT(writers); k++) {
        const char *results = run_file(write_study("t,y,x", 2000, 1, writers[k]), "", "aipw: on");
        assert_corrected(results, estimate_in(results, "1", "all", "effect_on_complete_rows"));
    }
}

/* More are treated by night and at weekends, when the outcome is higher by `sway`. */
static time_t write_admission(FILE *file, ew_random *random, double sway) {
    const time_t when = 1550000000 + (time_t)(1e8 * ew_random_uniform(random));
    struct tm parts;
    gmtime_r(&when, &parts);
    const double quiet = 1.2 * (parts.tm_hour < 8) + 1.2 * (parts.tm_wday % 6 == 0);
    const int treated = ew_random_uniform(random) < 1 / (1 + exp(0.8 - quiet));
    fprintf(file, "%d,%g,", treated, treated + sway * quiet + ew_random_normal(random));
    return when;
}

static void write_dated(FILE *file, ew_random *random, int64_t row) {
    (void)row;
    const time_t when = write_admission(file, random, 1);
    char date[32];
    strftime(date, sizeof date, "%F %T", gmtime_r(&when, &(struct tm){0}));
    fprintf(file, "%s\n", date);
}

static void write_in_milliseconds(FILE *file, ew_random *random, int64_t row) {
    (void)row;
    fprintf(file, "%ld000\n", (long)write_admission(file, random, 1));
}

static void write_as_a_spreadsheet(FILE *file, ew_random *random, int64_t row) {
    (void)row;
    fprintf(file, "%.5f\n", 25569 + (double)write_admission(file, random, 1) / 86400);
}

static void write_harmless_time(FILE *file, ew_random *random, int64_t row) {
    (void)row;
    fprintf(file, "%ld\n", (long)write_admission(file, random, 0));
}

Test(leftovers, the_cycles_of_a_date_that_confound_are_compared_within) {
    line_writer *const writers[] = {write_dated, write_in_milliseconds, write_as_a_spreadsheet};
    for (int64_t k = 0; k < EW_COUNT(writers); k++) {
        const char *results = run_file(write_study("t,y,at", 3000, 1, writers[k]), "", "aipw: on");
        assert_corrected(results, estimate_in(results, "1", "at", "effect_within_cycles"));
        assert_contains(report_of(results), "by the hour and weekday of &#39;at&#39;");
    }
}

Test(leftovers, cycles_of_the_treatment_alone_raise_no_alarm) {
    const char *results =
        run_file(write_study("t,y,at", 3000, 1, write_harmless_time), "", "aipw: on");
    assert_holds(estimate_in(results, "1", "all", "effect"), 1);
    cr_assert_null(strstr(report_of(results), "may be biased too"));
}
