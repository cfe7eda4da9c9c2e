/* `elsewise check` must find each fault, in the case that is meant for it. */
#include "kit/kit.h"

#include <stdlib.h>

static const struct fault {
    const char *kind, *name, *found_by, *message;
} faults[] = {
    {"model", "no summary", "description", "a summary"},
    {"model", "no help", "option-table", "'parts' has no `help`"},
    {"model", "same name", "option-table", "listed twice"},
    {"model", "offset", "option-table", "outside the settings"},
    {"model", "same member", "option-table", "shares its member"},
    {"model", "default", "option-table", "from 1 to 8, not '9'"},
    {"model", "no default", "option-table", "below `low`"},
    {"model", "preset", "option-table", "no option is named 'preset'"},
    {"model", "low bound", "option-bounds", "with parts=1"},
    {"model", "overrun", "output-overruns", "past the end of `mean`"},
    {"model", "underrun", "output-overruns", "before the start of `noise`"},
    {"model", "no noise", "unwritten-output", "`noise`"},
    {"model", "accumulate", "unwritten-output", "do not start at 0"},
    {"model", "nan", "finite-output", "not finite"},
    {"model", "same draws", "draws", "all the same"},
    {"model", "unpaired", "draws", "asked twice"},
    {"model", "unrepeatable", "repeatability", "same seed"},
    {"model", "threads", "threads", "with more threads"},
    {"model", "static state", "interleaving", "second instance"},
    {"model", "row order", "batch-and-order", "order of the rows"},
    {"model", "batch size", "batch-and-order", "other rows"},
    {"model", "change rows", "untouched-inputs", "training rows"},
    {"model", "change query", "untouched-inputs", "asked about"},
    {"model", "keep rows", "untouched-inputs", "rows were gone"},
    {"model", "print", "no-printing", "printed 'fitting"},
    {"model", "lossy save", "save-and-load", "after saving and loading"},
    {"model", "static state", "save-and-load", "after saving and loading"},
    {"model", "trust size", "truncated-file", "'level' cut short: the worker crashed"},
    {"model", "unchecked read", "missing-arrays", "'level' missing"},
    {"model", "unchecked allocation", "failed-allocations", "allocation 1 of 1 failing"},
    {"model", "swallowed allocation", "failed-allocations", "allocation 2 of 2 failing"},
    {"model", "unchecked write", "failed-allocations", "while saving: it claimed success"},
    {"model", "probability", "two-arms", "no probability"},
    {"model", "no bundles", "bundles", "bundles are too much"},
    {"model", "no features", "no-features", "not finite"},
    {"model", "constant columns", "constant-columns", "not finite"},
    {"model", "constant outcome", "constant-outcome", "not finite"},
    {"model", "silent", "repeatability", "no message"},
    {"model", "crash", "repeatability", "signal 6"},
    {"model", "exit", "repeatability", "exit with status 0"},
    {"sampler", "same draws", "draws", "all the same"},
    {"sampler", "overrun", "output-overruns", "past the end"},
    {"sampler", "unchecked read", "missing-arrays", "'level' missing"},
    {"policy", "overrun", "output-overruns", "past the end of `scores`"},
    {"policy", "nan", "finite-output", "not finite"},
    {"policy", "row order", "batch-and-order", "order of the rows"},
    {"policy", "change query", "untouched-inputs", "asked about"},
    {"dataset", "nan", "valid-rows", "not finite"},
    {"dataset", "wrong flag", "valid-rows", "holds 2"},
    {"dataset", "unrepeatable", "repeatability", "same seed"},
    {"dataset", "unchecked allocation", "failed-allocations", "signal 6"},
    {"check", "no column", "sound-suspicions", "the column 'absent'"},
    {"check", "no option", "sound-suspicions", "`omit`, which is no option of csv"},
    {"check", "no premise", "sound-suspicions", "needs a premise"},
    {"check", "unrepeatable", "repeatability", "a second time"},
    {"check", "print", "no-printing", "printed 'inspecting"},
    {"check", "swallowed allocation", "failed-allocations", "allocation 1 of 1 failing"},
    {"check", "one level", "constant-columns", "signal 6"},
    {"check", "few rows", "tiny-sheet", "signal 6"},
};

static const char *broken(const char *kind, const char *fault) {
    setenv("BROKEN_KIND", kind, 1);
    setenv("BROKEN_FAULT", fault, 1);
    return build_path(strcmp(kind, "check") ? "tests/kit/broken.so" : "tests/kit/broken_check.so");
}

static void expect_failure(outcome run, const char *name, const char *message) {
    const char *line = strstr(run.out, text("FAIL  %s ", name));
    cr_expect(run.status == 1 && line &&
                  memmem(line, strcspn(line, "\n"), message, strlen(message)),
              "%s did not say '%s':\n%s%s", name, message, run.out, run.err);
}

Test(broken, passes_without_a_fault) {
    const char *const kinds[] = {"dataset", "model", "sampler", "policy", "check"};
    for (int64_t i = 0; i < EW_COUNT(kinds); i++)
        assert_conforms(ELSEWISE("check", broken(kinds[i], "")));
}

Test(broken, each_fault_fails_its_case) {
    for (const struct fault *fault = faults; fault < faults + EW_COUNT(faults); fault++)
        expect_failure(
            ELSEWISE("check", broken(fault->kind, fault->name), "--case", fault->found_by),
            fault->found_by, fault->message);
}

Test(broken, symbols_give_a_plugin_away) {
    const outcome run = ELSEWISE("check", build_path("tests/kit/untidy.so"));
    expect_failure(run, "one-symbol", "'untidy_draw'");
    expect_failure(run, "own-generator", "drand48()");
}

Test(broken, a_crash_fails_one_case_and_the_rest_still_run) {
    const outcome run = ELSEWISE("check", broken("model", "unchecked allocation"));
    assert_contains(run.out, "ok    constant-outcome\n");
    assert_contains(run.out, " 1 failed, 0 skipped\n");
}

Test(broken, a_crash_while_loading_is_a_failure) {
    const outcome run = ELSEWISE("check", broken("model", "crash on load"));
    cr_assert_eq(run.status, 1);
    assert_contains(run.err, "while it was being loaded, the worker crashed with signal 6");
}

Test(broken, a_hang_ends_the_check) {
    const outcome run = ELSEWISE("check", broken("model", "hang"), "--timeout", "2", "--jobs", "1");
    expect_failure(run, "option-bounds", "raise --timeout");
    assert_contains(run.out, "an earlier case ran out of time");
}

Test(broken, a_bad_table_is_never_filled_in) {
    const outcome run = ELSEWISE("check", broken("model", "offset"));
    assert_contains(run.out, "skip  option-bounds       mend the above first");
}

Test(broken, bad_usage_exits_with_2) {
    const outcome runs[] = {ELSEWISE("check", write_text("text.so", "no plugin")),
                            ELSEWISE("check", scratch("absent.so")),
                            ELSEWISE("check", "linear", "--set", "penalti=2"),
                            ELSEWISE("check", "linear", "--case", "thread")};
    const char *const messages[] = {"a plugin is a shared object", "absent.so",
                                    "did you mean 'penalty'?", "did you mean 'threads'?"};
    for (int64_t i = 0; i < EW_COUNT(runs); i++) {
        cr_assert_eq(runs[i].status, 2);
        assert_contains(runs[i].err, messages[i]);
    }
}

Test(broken, a_plugin_that_needs_a_newer_host_is_refused_with_both_versions) {
    const char *plugin = broken("model", "future");
    const char *pipeline =
        write_text("study.yaml",
                   text("version: 1\ndataset: {use: overlap}\nmodels: {new: {use: '%s'}}", plugin));
    const outcome runs[] = {ELSEWISE("check", plugin),
                            ELSEWISE("run", pipeline, "--out", scratch("results"))};
    for (int64_t i = 0; i < EW_COUNT(runs); i++) {
        cr_assert_eq(runs[i].status, 2);
        assert_contains(runs[i].err, text("needs ABI version %d", EW_ABI_VERSION + 6));
        assert_contains(runs[i].err, text("has ABI version %d", EW_ABI_VERSION));
    }
}

Test(broken, a_binary_of_an_older_abi_is_refused_with_the_advice_to_rebuild_it) {
    const outcome run = ELSEWISE("check", broken("model", "past"));
    cr_assert_eq(run.status, 2);
    assert_contains(run.err, "was built for ABI version 2");
    assert_contains(run.err, "rebuild it");
}
