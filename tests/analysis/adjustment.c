/* What moved an answer from the difference in means. */
#include "study.h"

#include <math.h>
#include <string.h>

static double part_of(const char *results, const char *arm, const char *column) {
    return estimate_in(results, arm, column, "adjustment").value;
}

static double gap_in(const char *results, const char *arm) {
    return estimate_in(results, arm, "all", "effect").value -
           estimate_in(results, arm, "all", "difference_in_means").value;
}

static bool tossed(ew_random *random, double log_odds) {
    return ew_random_uniform(random) < 1 / (1 + exp(-log_odds));
}

/* A trial in which the treatment works only by raising clicks, from 20% to 50%. */
static void write_visitor(FILE *file, ew_random *random, int64_t row) {
    (void)row;
    const int treated = tossed(random, 0),
              clicked = ew_random_uniform(random) < 0.2 + 0.3 * treated;
    const double x = ew_random_normal(random);
    fprintf(file, "%d,%g,%g,%d\n", treated, 5 * clicked + x + ew_random_normal(random), x, clicked);
}

Test(adjustment, names_a_mediator_on_the_page_and_in_the_terminal) {
    const char *path = write_study("t,y,x,clicked", 3000, 1, write_visitor);
    const char *results = run_file(path, "guess: off", "aipw: {" LINEAR_HELPERS "}");
    cr_assert_float_eq(part_of(results, "1", "clicked"), -1.5, 0.2);
    const char *const said[] = {"Adjusting moved the effect from 1.", "clicked",
                                " accounts for most of that, ",
                                "which is right only if it came before the treatment."};
    assert_in_order(report_of(results), said, EW_COUNT(said));
    assert_in_order(ELSEWISE("report", results).out, said, EW_COUNT(said));
}

Test(adjustment, says_only_that_it_changes_little_in_a_trial) {
    const char *results = run_study((design){.rows = 2000}, "", "aipw: {" LINEAR_HELPERS "}");
    assert_contains(report_of(results), "Adjusting changes little:");
    cr_assert_not(strstr(report_of(results), "Adjusting moved"));
}

/* The bowl in x0 has no slope, so a line would find nothing in it. */
static void write_bowl(FILE *file, ew_random *random, int64_t row) {
    (void)row;
    const double x0 = ew_random_normal(random), x1 = ew_random_normal(random);
    const double bowl = fmin(x0 * x0, 3) - 1;
    const int treated = tossed(random, bowl);
    fprintf(file, "%d,%g,%g,%g\n", treated, treated + 2 * bowl + ew_random_normal(random), x0, x1);
}

Test(adjustment, finds_a_confounder_that_a_line_would_miss) {
    const char *results = run_file(write_study("t,y,x0,x1", 2000, 1, write_bowl), "", "aipw: on");
    cr_assert_lt(gap_in(results, "1"), -1.2);
    cr_assert_float_eq(part_of(results, "1", "x0") / gap_in(results, "1"), 1, 0.05);
}

/* Three arms. A category confounds the first. The second is confounded by a number and by whether
 * that is missing, and the other way by `age`. */
static void write_patient(FILE *file, ew_random *random, double unit, bool negated) {
    const int64_t ward = ew_random_below(random, 40);
    const bool tested = tossed(random, 1);
    const double age = ew_random_normal(random), lab = ew_random_normal(random);
    const double risk = tested ? lab : 1, level = ward % 2 ? 1 : -1;
    const double odds[] = {1, exp(level), exp(0.7 * risk - 0.4 * age)};
    const double drawn = ew_random_uniform(random) * (odds[0] + odds[1] + odds[2]);
    const int arm = (drawn > odds[0]) + (drawn > odds[0] + odds[1]);
    fprintf(file, "%d,%g,w%ld,%.9g,%s\n", arm,
            arm + level + 2 * risk + 2 * age + ew_random_normal(random), (long)ward,
            (negated ? -age : age) * unit, tested ? text("%.9g", lab * unit) : "");
}

static void write_in_units(FILE *file, ew_random *random, int64_t row) {
    (void)row;
    write_patient(file, random, 1, false);
}

static void write_rescaled(FILE *file, ew_random *random, int64_t row) {
    (void)row;
    write_patient(file, random, 12345.6, true);
}

static const char *run_patients(line_writer *write_line) {
    return run_file(write_study("t,y,ward,age,lab", 4000, 1, write_line),
                    "guess: off, complete: []", "aipw: {" LINEAR_HELPERS "}");
}

Test(adjustment, parts_add_up_by_column_for_each_arm_whatever_the_units) {
    const char *results = run_patients(write_in_units);
    cr_assert_float_eq(part_of(results, "1", "ward") / gap_in(results, "1"), 1, 0.2);
    const double lab = part_of(results, "2", "lab"), age = part_of(results, "2", "age");
    const double rest = part_of(results, "2", "(the rest)"), gap = gap_in(results, "2");
    cr_assert_float_eq(lab, -1.15, 0.25);
    cr_assert_float_eq(age, 0.75, 0.25);
    const double ward = part_of(results, "2", "ward"); /* listed only if chance made it matter */
    cr_assert_float_eq(lab + age + (isnan(ward) ? 0 : ward) + rest, gap, 1e-8);
    cr_assert_float_eq(rest, 0, 0.05);
    assert_contains(report_of(results), "pulled the other way");

    results = run_patients(write_rescaled);
    cr_assert_float_eq(part_of(results, "2", "lab"), lab, 1e-4);
    cr_assert_float_eq(part_of(results, "2", "age"), age, 1e-4);
}

/* x confounds only among the half of the rows that weigh nine times as much as the others. */
static void write_weighted(FILE *file, ew_random *random, int64_t row) {
    const int heavy = (int)(row % 2), x = tossed(random, 0);
    const int treated = ew_random_uniform(random) < (heavy ? 0.25 + 0.5 * x : 0.5);
    fprintf(file, "%d,%g,%d,%d\n", treated, treated + 2 * x + ew_random_normal(random), x,
            1 + 8 * heavy);
}

Test(adjustment, honours_the_weights_and_the_target) {
    const char *path = write_study("t,y,x,w", 30000, 1, write_weighted);
    const char *results =
        run_file(path, "weights: w", "aipw: {target: treated, " LINEAR_HELPERS "}");
    cr_assert_float_eq(part_of(results, "1", "x"), -0.9, 0.05);       /* unweighted, it is -0.5 */
    cr_assert_float_eq(part_of(results, "1", "(the rest)"), 0, 0.03); /* a sample is fitted */
}

Test(adjustment, credits_what_the_propensity_alone_removes) {
    const char *path = write_study("t,y,x,w", 4000, 1, write_weighted);
    const char *results =
        run_file(path, "weights: w", "aipw: {outcome: constant, propensity: linear}");
    cr_assert_float_eq(part_of(results, "1", "x"), -0.9, 0.15);
}

enum { WIDTH = 200 };

/* The last column all but decides the arm. */
static void write_wide(FILE *file, ew_random *random, int64_t row) {
    (void)row;
    const int old = tossed(random, 0), treated = tossed(random, old ? 5 : -5);
    fprintf(file, "%d,%g", treated, 4 * old + ew_random_normal(random));
    for (int j = 0; j < WIDTH; j++)
        fprintf(file, ",%.2f", ew_random_normal(random));
    fprintf(file, ",%d\n", old);
}

Test(adjustment, is_given_among_many_columns_and_with_poor_overlap) {
    const char *header = "t,y";
    for (int j = 0; j < WIDTH; j++)
        header = text("%s,x%d", header, j);
    const char *results = run_file(write_study(text("%s,old", header), 2000, 1, write_wide),
                                   "guess: off", "aipw: {outcome: boosting, propensity: boosting}");
    cr_assert_lt(part_of(results, "1", "old"), -1);
    const char *const said[] = {"There is no reliable answer",
                                "Adjusting lowered the withheld estimate", "old",
                                " accounts for most of that"};
    assert_in_order(report_of(results), said, EW_COUNT(said));
    cr_assert_not(strstr(report_of(results), "Adjusting moved"));
}
