/* Comparing models, and what `export` writes of data and of results. */
#include "fixtures.h"
#include "kit/kit.h"

#include "base/files.h"

#include <math.h>

static const char *done(outcome run) {
    cr_assert_eq(run.status, 0, "%s", run.err);
    return run.out;
}

Test(export, models_are_compared_in_pairs_and_only_on_the_same_data) {
    write_data(300, 1);
    const char *study = write_study("replicates: 3\nmodels: {a: constant, b: linear}");
    const char *shown = done(ELSEWISE("run", study, "--out", scratch("out"), "--set",
                                      "dataset.sweep.test_fraction=[0.2, 0.5]"));
    const char *table = scratch("out/comparisons.csv");
    const double gap = metric(scratch("out"), "b,test_fraction=0.5,*,out,none,0,sqrt_pehe") -
                       metric(scratch("out"), "a,test_fraction=0.5,*,out,none,0,sqrt_pehe");
    cr_assert_float_eq(
        table_value(table, "b,test_fraction=0.5,a,test_fraction=0.5,out,none,0,sqrt_pehe"), gap,
        1e-8);
    cr_assert_lt(table_value(table, "b,*,a,*,out,none,0,sqrt_pehe,*,*"), 0);
    cr_assert(
        isnan(table_value(table, "b,test_fraction=0.5,a,test_fraction=0.2,out,none,0,sqrt_pehe")));
    cr_assert_not(strstr(shown, "Best by"));
    assert_contains(ELSEWISE("predict", scratch("out"), scratch("data.csv")).err,
                    "cannot be ranked");
}

Test(export, results_become_tables_and_figures_in_which_labels_stay_text) {
    write_data(300, 1);
    const char *study =
        write_study("replicates: 3\nmodels: {'[a]\\input{x}&5%': constant, '<b>|_b_': linear}");
    done(ELSEWISE("run", study, "--out", scratch("out")));
    done(ELSEWISE("export", scratch("out"), "--out", scratch("paper")));
    const char *latex = read_scratch("paper/summary.tex");
    assert_contains(latex, "\n{[}a{]}\\textbackslash{}input\\{x\\}\\&5\\% & $");
    assert_contains(
        latex, text("$\\mathbf{%.1f",
                    floor(10 * metric(scratch("out"), "<b>|_b_,*,*,within,none,0,rmse")) / 10));
    cr_expect_gt(occurrences(latex, "\nmodel & "), 1, "it is too wide for one panel");
    cr_expect_eq(occurrences(latex, " (within)") + occurrences(latex, " (out)"),
                 occurrences(read_scratch("paper/summary.md"), " (within)") +
                     occurrences(read_scratch("paper/summary.md"), " (out)"));
    assert_contains(read_scratch("paper/comparisons.md"), "\n| \\<b\\>\\|\\_b\\_ | ");
    const char *parsed = done(
        SHELL("for file in \"$1\"/*.svg; do python3 -c 'import sys, xml.etree.ElementTree as tree\n"
              "print(*tree.parse(sys.argv[1]).getroot().itertext())' \"$file\"; done",
              scratch("paper")));
    assert_contains(parsed, "<b>|_b_");

    done(ELSEWISE("run", write_study("models: {a: linear}"), "--out", scratch("out")));
    done(ELSEWISE("export", scratch("out"), "--out", scratch("paper")));
    cr_assert_not(path_exists(scratch("paper/comparisons.md")));
}

Test(export, a_text_outcome_reads_back_as_it_was) {
    const char *rows = "x,t,y\n";
    for (int i = 0; i < 60; i++)
        rows = text("%s%d,%d,%s\n", rows, i * 37 % 11, i % 2,
                    (const char *[]){"won", "lost", "drawn"}[i % 3]);
    write_text("games.csv", rows);
    const char *study = write_text(
        "study.yaml",
        "version: 1\ndataset: {use: csv, with: {path: games.csv, treatment: t, outcome: y, "
        "positive: won, test_fraction: 0}}");
    done(ELSEWISE("export", study, "--out", scratch("data")));
    const ew_rows *again =
        load_data("csv",
                  text("{path: '%s', treatment: t, outcome: y, positive: won, test_fraction: 0}",
                       scratch("data/train.csv")),
                  1)
            ->train->rows;
    for (int i = 0; i < 60; i++)
        cr_assert_eq(again->outcomes[i], i % 3 == 0);
}

Test(export, a_text_outcome_informs_a_factual_prediction_as_in_the_first_file) {
    const char *rows = "x,a,b,c,y\n";
    for (int i = 0; i < 60; i++)
        rows = text("%s%d,%d,%d,%d,%s\n", rows, i * 37 % 11, i % 2, i / 2 % 2, i / 4 % 2,
                    i % 3 ? "lost" : "won");
    const char *original = write_text("games.csv", rows), *out = scratch("out");
    const char *study = write_text(
        "study.yaml", "version: 1\nmodels: {a: {use: dscm, with: {epochs: 2}}}\n"
                      "dataset: {use: csv, with: {path: games.csv, treatment: [a, b, c], "
                      "outcome: y, positive: won, test_fraction: 0}}");
    done(ELSEWISE("run", study, "--out", out));
    done(ELSEWISE("export", study, "--out", scratch("data")));
    const char *expected = done(ELSEWISE("predict", out, original, "--factual"));
    cr_assert_str_eq(done(ELSEWISE("predict", out, scratch("data/train.csv"), "--factual")),
                     expected);

    done(SHELL("sed s/won/lost/ \"$1\" >\"$2\"", original, scratch("lost.csv")));
    cr_assert_str_neq(done(ELSEWISE("predict", out, scratch("lost.csv"), "--factual")), expected);
}

Test(export, a_variant_is_found_as_the_pipeline_spelt_it) {
    write_data(100, 1);
    done(ELSEWISE("run",
                  write_study("models: {a: {use: bart, with: {trees: 5, burn_in: 5, kept: 5}, "
                              "sweep: {propensity: [on, off], k: [1e0, 2]}}}"),
                  "--out", scratch("out")));
    cr_assert_str_eq(done(ELSEWISE("predict", scratch("out"), scratch("data.csv"), "--variant",
                                   "k=1e0;propensity=off")),
                     done(ELSEWISE("predict", scratch("out"), scratch("data.csv"), "--variant",
                                   "propensity=false;k=1")));
}
