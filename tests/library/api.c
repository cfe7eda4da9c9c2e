/* The caller's API gives what the command gives, and each opens what the other saved. */
#include "people.h"
#include "support/support.h"

#include "study/csv.h"

#include <math.h>
#include <stdlib.h>

#define expect_ok(analysis, call) cr_assert_eq((call), EW_OK, "%s", ew_analysis_error(analysis))

static const char models[] = "models: {a: linear}\npolicies: {unsure: epistemic}\n";
static people study;

static const char *as_csv(const ew_frame *frame) {
    FILE *file = fopen(scratch("frame.csv"), "w");
    cr_assert(file && csv_write_frame(test_host(), file, frame) == EW_OK && fclose(file) == 0);
    return read_file(scratch("frame.csv"), NULL);
}

static ew_analysis *fitted(const char *rest) {
    test_host();
    ew_analysis *analysis = ew_analysis_new(NULL);
    expect_ok(analysis,
              ew_analysis_fit(analysis, text(ON_PEOPLE "%s", rest), make_people(&study, 300)));
    return analysis;
}

static const char *predicted(ew_analysis *analysis, const ew_frame *rows, const char *path) {
    const ew_frame *result;
    expect_ok(analysis, ew_analysis_predict(analysis, rows, path,
                                            "{policy: unsure, reject_rate: 0.2}", &result));
    return as_csv(result);
}

static const char *estimated(ew_analysis *analysis) {
    const ew_frame *result;
    expect_ok(analysis, ew_analysis_estimate(analysis, &result));
    return as_csv(result);
}

static const char *predicted_by_command(const char *folder, const char *rows) {
    const outcome run = ELSEWISE("predict", folder, rows, "--policy=unsure", "--reject-rate=0.2");
    cr_assert_eq(run.status, 0, "%s", run.err);
    return run.out;
}

Test(library, rows_in_memory_give_what_the_command_gives_for_a_file) {
    ew_analysis *analysis = fitted(models);
    const char *file = write_text("people.csv", as_csv(&study.frame));
    const char *folder =
        run_pipeline(text("version: 1\n%sdataset: {use: csv, with: {path: people.csv, "
                          "treatment: taken, outcome: wage}}",
                          models));
    const char *expected = predicted_by_command(folder, file);
    assert_contains(expected, "withheld");
    cr_assert_str_eq(predicted(analysis, &study.frame, NULL), expected);
    cr_assert_str_eq(predicted(analysis, NULL, file), expected);
    cr_assert_str_eq(estimated(analysis), read_file(text("%s/estimates.csv", folder), NULL));
    cr_assert_float_eq(table_value(text("%s/estimates.csv", folder), "aipw,,1,1,all,effect"), 1,
                       0.15);

    expect_ok(analysis, ew_analysis_save(analysis, scratch("saved")));
    cr_assert_str_eq(predicted_by_command(scratch("saved"), file), expected);
    cr_assert_eq(ELSEWISE("report", scratch("saved")).status, 0);
    cr_assert_str_eq(read_file(scratch("saved/metrics.csv"), NULL),
                     read_file(text("%s/metrics.csv", folder), NULL));

    expect_ok(analysis, ew_analysis_load(analysis, folder, NULL));
    cr_assert_str_eq(predicted(analysis, &study.frame, NULL), expected);
    expect_ok(analysis, ew_analysis_save(analysis, scratch("again")));
    cr_assert_str_eq(predicted_by_command(scratch("again"), file), expected);
    ew_analysis_free(analysis);
}

Test(library, its_summary_and_report_are_the_commands) {
    people made;
    test_host();
    ew_analysis *analysis = ew_analysis_new(NULL);
    const char *folder = scratch("saved"), *said;
    cr_assert_eq(ew_analysis_summary(analysis, &said), EW_BAD_INPUT);
    cr_assert_eq(ew_analysis_publish(analysis, folder), EW_BAD_INPUT);
    expect_ok(analysis,
              ew_analysis_fit(analysis, ON_PEOPLE "models: {a: linear}", make_people(&made, 300)));
    expect_ok(analysis, ew_analysis_save(analysis, folder));
    const outcome printed = ELSEWISE("report", folder);
    expect_ok(analysis, ew_analysis_summary(analysis, &said));
    assert_contains(said, "On average");
    assert_contains(printed.out, text("%sRuns: 1 finished", said));
    expect_ok(analysis, ew_analysis_report(analysis, &said));
    cr_assert_str_eq(said, read_file(scratch("saved/report.html"), NULL));

    const char *table = read_file(scratch("saved/estimates.csv"), NULL);
    expect_ok(analysis, ew_analysis_save(analysis, scratch("again")));
    expect_ok(analysis, ew_analysis_publish(analysis, scratch("again")));
    cr_assert_str_eq(read_file(scratch("again/estimates.csv"), NULL), table);
    ew_analysis_free(analysis);
}

Test(library, it_opens_a_model_of_release_1) {
    test_host();
    ew_analysis *analysis = ew_analysis_new(NULL);
    const char *folder = source_path("tests/v1/results/arms"),
               *rows = source_path("tests/v1/arms-rows.csv");
    cr_assert_eq(ew_analysis_load(analysis, folder, "absent"), EW_BAD_INPUT);
    assert_contains(ew_analysis_error(analysis), "linear (penalty=10)");
    const ew_frame *result;
    expect_ok(analysis, ew_analysis_load(analysis, folder, "linear"));
    expect_ok(analysis, ew_analysis_predict(analysis, NULL, rows, NULL, &result));
    cr_assert_str_eq(as_csv(result), ELSEWISE("predict", folder, rows, "--model=linear").out);
    expect_ok(analysis, ew_analysis_load(analysis, folder, "linear (penalty=10)"));
    expect_ok(analysis, ew_analysis_predict(analysis, NULL, rows, NULL, &result));
    cr_assert_str_eq(
        as_csv(result),
        ELSEWISE("predict", folder, rows, "--model=linear", "--variant=penalty=10").out);
    assert_contains(estimated(analysis), "\naipw,,1,");
    assert_contains(estimated(analysis), ",all,difference_in_means,");
    ew_analysis_free(analysis);
}

Test(library, a_refusal_names_its_cause_and_leaves_the_analysis_as_it_was) {
    ew_analysis *analysis = fitted(models);
    const char *before = predicted(analysis, &study.frame, NULL);
    const char *const mistakes[][2] = {
        {ON_PEOPLE "models: {a: lineer}", "did you mean 'linear'?"},
        {ON_PEOPLE "models: {a: linear, b: constant}", "several runs"},
        {"version: 1\ndataset: {use: csv, with: {treatment: taken, outcome: pay}}", "'pay'"},
        {"version: 1\ndataset: {use: overlap}", "did not read the rows"}};
    for (int64_t i = 0; i < EW_COUNT(mistakes); i++) {
        cr_assert_eq(ew_analysis_fit(analysis, mistakes[i][0], &study.frame), EW_BAD_INPUT);
        assert_contains(ew_analysis_error(analysis), mistakes[i][1]);
    }
    const ew_frame *result;
    cr_assert_eq(ew_analysis_predict(analysis, &study.frame, NULL, "{policy: unsure}", &result),
                 EW_BAD_INPUT);
    write_text("mine/notes.txt", "mine");
    cr_assert_eq(ew_analysis_save(analysis, scratch("mine")), EW_BAD_INPUT);
    cr_assert_str_eq(predicted(analysis, &study.frame, NULL), before);
    cr_assert_str_empty(ew_analysis_error(analysis));
    ew_analysis_free(analysis);
}

Test(library, without_a_model_it_estimates_and_does_not_predict) {
    ew_analysis *analysis = fitted("");
    const ew_frame *result;
    const char *before = estimated(analysis);
    assert_contains(before, "\naipw,,1,1,all,effect,");
    expect_ok(analysis, ew_analysis_save(analysis, scratch("saved")));
    expect_ok(analysis, ew_analysis_load(analysis, scratch("saved"), NULL));
    cr_assert_str_eq(estimated(analysis), before);
    cr_assert_eq(ew_analysis_predict(analysis, &study.frame, NULL, NULL, &result), EW_BAD_INPUT);
    assert_contains(ew_analysis_error(analysis), "no model");
    ew_analysis_free(analysis);
}

Test(library, the_example_fits_and_predicts_from_memory) {
    const outcome run = run_program((const char *[]){"env", "-u", "ELSEWISE_PLUGIN_PATH",
                                                     build_path("tests/library/embed"), NULL});
    cr_assert(run.status == 0 && !strstr(run.err, "warning"), "%s", run.err);
    for (char *tab = run.out; (tab = strchr(tab, '\t'));)
        *tab = ',';
    const char *printed = write_text("out.csv", run.out);
    cr_assert_float_eq(table_value(printed, "aipw,,1,taken,all,effect"), 2, 0.1);
    cr_assert_float_eq(table_value(printed, "1,taken,*,*"), 1, 0.2);
    cr_assert_float_eq(table_value(printed, "2,taken,*,*"), 3, 0.2);
}
