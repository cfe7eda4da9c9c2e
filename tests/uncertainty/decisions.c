/* The policies `decision` and `novelty`, as a user meets them. */
#include "support/support.h"

#include <elsewise/sdk/random.h>
#include <math.h>
#include <stdlib.h>

enum { COLUMNS = 8, TRAINING_ROWS = 2000, NEW_ROWS = 300 };

/* Moves a row of independent normals, or gives 0 to leave it out. */
typedef int region(double *x, int treated);

static const char *write_rows(const char *name, region *place, int64_t count) {
    const char *path = scratch(name);
    FILE *file = fopen(path, "w");
    cr_assert_not_null(file);
    fprintf(file, "a,b,c,d,e,f,g,h,t,y\n");
    ew_random random = ew_random_from(count);
    for (int64_t row = 0; row < count;) {
        double x[COLUMNS];
        for (int i = 0; i < COLUMNS; i++)
            x[i] = ew_random_normal(&random);
        const int treated = (int)(ew_random_bits(&random) & 1);
        if (!place(x, treated))
            continue;
        for (int i = 0; i < COLUMNS; i++)
            fprintf(file, "%.4f,", x[i]);
        fprintf(file, "%d,%.4f\n", treated, x[7] * treated + ew_random_normal(&random));
        row++;
    }
    cr_assert_eq(fclose(file), 0);
    return path;
}

static const char *train(region *place, const char *rest) {
    write_rows("train.csv", place, TRAINING_ROWS);
    return run_pipeline(text("version: 1\naipw: off\ndataset: {use: csv, with: {path: train.csv, "
                             "treatment: t, outcome: y, test_fraction: 0}}\n%s",
                             rest));
}

static double withheld(const char *results, region *place) {
    const outcome predicted = ELSEWISE("predict", results, write_rows("new.csv", place, NEW_ROWS),
                                       "--policy", "p", "--reject-rate", "0.1");
    cr_assert_eq(predicted.status, 0, "%s", predicted.err);
    double count = 0;
    for (const char *at = predicted.out; (at = strstr(at, ",withheld,")); at++)
        count++;
    return count / NEW_ROWS;
}

static int anywhere(double *x, int treated) {
    (void)x, (void)treated;
    return 1;
}

static int large_effect(double *x, int treated) {
    (void)treated;
    return fabs(x[7]) > 1.8;
}

static int no_effect(double *x, int treated) {
    (void)treated;
    return fabs(x[7]) < 0.04;
}

Test(decision, withholds_close_calls_and_keeps_the_largest_effects) {
    const char *results = train(anywhere, "models: {m: linear}\npolicies: {p: decision}\n");
    cr_expect_float_eq(withheld(results, anywhere), 0.1, 0.05);
    cr_expect_eq(withheld(results, large_effect), 0);
    cr_expect_gt(withheld(results, no_effect), 0.5);
}

Test(decision, warns_once_of_draws_without_spread) {
    const char *results =
        train(anywhere,
              "models: {m: {use: tarnet, with: {preset: paper, epochs: 1, "
              "width: 4, head_width: 4, dropout: 0, last_dropout: 0}}}\npolicies: {p: decision}\n");
    assert_contains(read_file(text("%s/report.html", results), NULL),
                    "draws that are all the same");
    const outcome predicted =
        ELSEWISE("predict", results, scratch("train.csv"), "--policy", "p", "--reject-rate", "0.1");
    const char *first = strstr(predicted.err, "draws that are all the same");
    cr_assert_not_null(first);
    cr_expect_null(strstr(first + 1, "draws that are all the same"));
}

static void expect_noticed(region *seen, region *unseen) {
    const char *results = train(seen, "models: {m: linear}\npolicies: {p: novelty}\n");
    cr_expect_geq(withheld(results, unseen), 0.9);
    cr_expect_lt(withheld(results, seen), 0.18);
}

static int below_one(double *x, int treated) {
    (void)treated;
    return x[0] < 1;
}

static int above_one(double *x, int treated) {
    return !below_one(x, treated);
}

Test(novelty, sees_one_column_out_of_range) {
    expect_noticed(below_one, above_one);
}

static int in_corner(double *x, int treated) {
    (void)treated;
    return x[0] > 0.3 && x[1] > 0.3;
}

static int out_of_corner(double *x, int treated) {
    return !in_corner(x, treated);
}

Test(novelty, sees_an_empty_corner_of_two_columns) {
    expect_noticed(out_of_corner, in_corner);
}

static int summed(double *x, int treated) {
    (void)treated;
    x[0] = (x[1] + x[2] + x[3] + x[4]) / 2 + x[0] / 10;
    return 1;
}

static int not_summed(double *x, int treated) {
    summed(x, treated);
    x[0] += x[0] > 0 ? -1.5 : 1.5;
    return 1;
}

Test(novelty, sees_usual_values_in_an_unusual_combination) {
    expect_noticed(summed, not_summed);
}

static int never_treated_when_high(double *x, int treated) {
    return !treated || x[0] < 1.6;
}

static int high(double *x, int treated) {
    (void)treated;
    return x[0] > 1.6;
}

Test(novelty, sees_people_whom_only_one_arm_has) {
    expect_noticed(never_treated_when_high, high);
}
