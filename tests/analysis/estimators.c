/* The judges beside `ranking`, and how any estimator's results reach the page and the terminal. */
#include "study.h"

#include <math.h>
#include <stdlib.h>

static const char *with_faulty(void) {
    return text("estimators: {theirs: {use: '%s'}}\n", build_path("tests/analysis/faulty.so"));
}

static outcome run_text(const char *pipeline) {
    return ELSEWISE("run", write_text("study.yaml", text("version: 1\n%s", pipeline)), "--out",
                    scratch("out"));
}

Test(estimators, one_that_the_report_has_never_met_is_shown_whole) {
    setenv("ESTIMATOR_FAULT", "open", 1);
    const char *html =
        report_of(run_study((design){.rows = 200}, "", text(ONE_MODEL "%s", with_faulty())));
    const char *const parts[] = {"<b>raises</b>",
                                 "It works on Tuesdays.",
                                 "The scales were level.",
                                 "<h2>theirs</h2>",
                                 "<b>&lt;em&gt;Mind&lt;/em&gt;</b> this.",
                                 "A line of its own",
                                 "floor for <code>all of them</code>",
                                 " to \u221E"};
    assert_in_order(html, parts, EW_COUNT(parts));
    cr_assert_null(strstr(html, "drawn_already"));
}

Test(estimators, a_study_without_models_speaks_of_none) {
    const outcome run =
        run_text(text("%s%s", study_dataset((design){.rows = 200}, ""), with_faulty()));
    cr_assert_eq(run.status, 0, "%s", run.err);
    const char *html = report_of(scratch("out"));
    const char *const parts[] = {"<b>raises</b>", "Every row has counterparts", "Propensity for"};
    assert_in_order(html, parts, EW_COUNT(parts));
    cr_assert(!strstr(html, "Which model") && !strstr(html, "<code></code>"));
    const char *const lines[] = {"On average, t = 1 raises y by", "(aipw)", "theirs", "floor"};
    assert_in_order(run.out, lines, EW_COUNT(lines));
    cr_assert_null(strstr(run.out, "Models"));
}

Test(estimators, a_grave_finding_withholds_the_answer_and_every_claim_about_whom) {
    const outcome run = run_text(
        text("%s" TWO_MODELS, study_dataset((design){1500, .confounding = 5, .slope = 3}, "")));
    const char *html = report_of(scratch("out"));
    const char *const parts[] = {"Warning: poor overlap.", "There is no reliable answer",
                                 "nothing reliable can be said", "Unreliable estimates"};
    assert_in_order(html, parts, EW_COUNT(parts));
    const char *const claims[] = {
        "On average",    "<b>The effect differs",    "<b>beats",        "Following its",
        "POOR OVERLAP",  "Average effects on",       "Adjusting moved", "withheld_",
        "For the model", "gain from recommendations"};
    for (int64_t c = 0; c < EW_COUNT(claims); c++)
        cr_assert(!strstr(html, claims[c]) && !strstr(run.out, claims[c]), "%s", claims[c]);
    assert_contains(run.out, "There is no reliable answer: poor overlap.");
    assert_contains(run.err, "warning: POOR OVERLAP");
}

Test(estimators, the_terminal_gives_the_answer_then_warnings_then_scores) {
    const char *pipeline =
        write_text("small.yaml", text("version: 1\n%s" TWO_MODELS,
                                      study_dataset((design){200, .control_odds = 2.8}, "")));
    const outcome run =
        run_program((const char *const[]){"sh", "-c", "\"$0\" run \"$1\" --out \"$2\" 2>&1",
                                          build_path("elsewise"), pipeline, scratch("out"), NULL});
    const char *const lines[] = {"On average", "warning: the arm '1' has only", "Models"};
    assert_in_order(run.out, lines, EW_COUNT(lines));
}

Test(subgroups, rare_levels_are_pooled_and_none_is_lost) {
    const char *rows = "t,y,town\n";
    for (int i = 0; i < 900; i++)
        rows = text("%s%d,%d,town_%c\n", rows, i % 2, i % 2 + i % 5, 'a' + i % 9);
    const char *results = run_pipeline(
        text("version: 1\ndataset: {use: csv, with: {path: '%s', treatment: t, outcome: y, "
             "test_fraction: 0.5}}\n" ONE_MODEL
             "estimators: {towns: {use: subgroups, with: {columns: town}}}",
             write_text("towns.csv", rows)));
    const char *html = report_of(results);
    assert_contains(html, "town: the 3 rarer levels");
    long listed = 0;
    for (const char *at = html; (at = strstr(at, "<td>town: ")); at++)
        listed += strtol(strchr(at, '(') + 1, NULL, 10);
    cr_assert_eq(listed, (long)number(first_run(results, "constant"), "data/test_rows"));
}

Test(subgroups, refuses_a_column_that_is_no_covariate) {
    const outcome run =
        run_text(text("%s" ONE_MODEL "estimators: {by: {use: subgroups, with: {columns: x9}}}",
                      study_dataset((design){.rows = 100}, "")));
    cr_assert_eq(run.status, 2);
    assert_contains(run.err, "'x9', which is not among the covariates");
}

Test(probe, says_when_it_reads_the_raw_covariates) {
    const char *results = run_pipeline(
        "version: 1\ndataset: {use: synthetic, with: {rows: 80}}\nprobe: linear\n" ONE_MODEL);
    const char *html = report_of(results);
    assert_contains(html, "&#39;constant&#39; has no representation");
    assert_contains(html, "<b>This model has no representation.</b>");
    assert_contains(read_file(text("%s/metrics.csv", results), NULL), "_mse,");
}

Test(release1, its_folders_give_a_whole_report) {
    const char *const copy[] = {"cp", "-r", source_path("tests/v1/results/arms"), scratch("old"),
                                NULL};
    cr_assert_eq(run_program(copy).status, 0);
    const outcome run = ELSEWISE("report", scratch("old"));
    assert_contains(run.out, "On average, arm = drug raises score by 1.54");
    const char *const parts[] = {"by <b>1.54</b>",
                                 "Every row has counterparts",
                                 "Difference in means",
                                 "The plots below check this",
                                 "Propensity for arm = drug",
                                 "effective rows",
                                 "Qini curve for",
                                 "part in the variation",
                                 "the model says"};
    assert_in_order(report_of(scratch("old")), parts, EW_COUNT(parts));
}
