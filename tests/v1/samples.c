/* The promises of docs/formats.md, against what version 1 wrote. */
#include "support/support.h"

#include "base/files.h"

#include <math.h>
#include <stdlib.h>

static const char *sample(const char *name) {
    return source_path(text("tests/v1/%s", name));
}

/* Numbers may differ by another processor's rounding. Lines may have gained columns. */
static void expect_same_cells(const char *name, const char *got, const char *expected) {
    while (*expected) {
        const size_t length = strcspn(expected, ",\n"), got_length = strcspn(got, ",\n");
        char *end;
        const double number = strtod(expected, &end);
        const bool same = length > 0 && end == expected + length
                              ? fabs(strtod(got, NULL) - number) <= 1e-3 * (1 + fabs(number))
                              : length == got_length && strncmp(got, expected, length) == 0;
        cr_assert(same && got[got_length], "%s: '%.40s' was '%.40s'", name, got, expected);
        got += (expected[length] == '\n' ? strcspn(got, "\n") : got_length) + 1;
        expected += length + 1;
    }
    cr_assert_str_empty(got, "%s has more lines than it had", name);
}

/* expected/STUDY/LABEL.csv is what each model predicted for STUDY-rows.csv. */
static void expect_same_predictions(const char *study, const char *const flags[2]) {
    int64_t count;
    const char **files = folder_list(test_host(), sample(text("expected/%s", study)), &count);
    cr_assert_gt(count, 5);
    for (int64_t i = 0; i < count; i++) {
        const char *label = text("%.*s", (int)strcspn(files[i], "."), files[i]);
        const outcome run =
            ELSEWISE("predict", sample(text("results/%s", study)),
                     sample(text("%s-rows.csv", study)), "--model", label, flags[0], flags[1]);
        expect_same_cells(label, succeed(run),
                          read_file(sample(text("expected/%s/%s", study, files[i])), NULL));
    }
}

Test(version_1, saved_models_predict_what_they_did) {
    expect_same_predictions("arms", (const char *[]){"--policy=tails", "--reject-rate=0.2"});
    expect_same_predictions("bundles", (const char *[]){"--factual", NULL});
}

Test(version_1, results_rebuild_their_tables) {
    static const char *const tables[] = {"metrics.csv", "summary.csv", "effects.csv",
                                         "differences.csv"};
    succeed(
        run_program((const char *[]){"cp", "-r", sample("results/arms"), scratch("copy"), NULL}));
    for (int64_t i = 0; i < EW_COUNT(tables); i++)
        cr_assert(remove(scratch(text("copy/%s", tables[i]))) == 0);
    assert_contains(succeed(ELSEWISE("report", scratch("copy"))), "14 finished, 0 failed");
    for (int64_t i = 0; i < EW_COUNT(tables); i++)
        expect_same_cells(tables[i], read_file(scratch(text("copy/%s", tables[i])), NULL),
                          read_file(sample(text("results/arms/%s", tables[i])), NULL));
    assert_contains(read_file(scratch("copy/report.html"), NULL), "placebo");
}

Test(version_1, pipelines_still_run) {
    succeed(ELSEWISE("run", sample("arms.yaml"), "--out", scratch("arms")));
    succeed(ELSEWISE("run", sample("bundles.yaml"), "--out", scratch("bundles")));
    const char *line = "linear,penalty=10,1,out,none,0,factual_rmse";
    cr_assert_float_eq(metric(scratch("arms"), line), metric(sample("results/arms"), line), 1e-6);
}
