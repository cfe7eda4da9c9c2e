/* `elsewise check` must find each fault of an estimator, in the case that is meant for it. */
#include "kit/kit.h"
#include "study.h"

#include <stdlib.h>

static const char *faulty(const char *fault) {
    setenv("ESTIMATOR_FAULT", fault, 1);
    return build_path("tests/analysis/faulty.so");
}

Test(conformance, sound_estimators_pass) {
    assert_conforms(ELSEWISE("check", faulty("")));
    assert_conforms(ELSEWISE("check", faulty("open")));
    const outcome divided = ELSEWISE("check", "subgroups", "--set=columns=[score, income, region]");
    assert_contains(divided.out, "0 failed, 2 skipped"); /* images and no features lack them */
    cr_assert_str_empty(ELSEWISE("check", "positivity").err);
}

Test(conformance, each_fault_fails_its_case) {
    static const char *const faults[][3] = {
        {"ignored error", "sound-results", "claimed success"},
        {"nan", "sound-results", "lacks its quantity or value"},
        {"negative error", "sound-results", "no valid interval"},
        {"outside", "sound-results", "outside its interval"},
        {"no text", "sound-results", "no `text`"},
        {"half a range", "sound-results", "only one of"},
        {"bad json", "sound-results", "not a JSON object"},
        {"metric", "sound-results", "only an evaluator"},
        {"fixed level", "interval-level", "no wider"},
        {"assumes helpers", "no-helpers", "with no folds"},
        {"unrepeatable", "repeatability", "a second time"},
        {"threads", "threads", "with more threads"},
        {"static state", "interleaving", "second instance"},
        {"change helpers", "untouched-inputs", "asked about"},
        {"print", "no-printing", "printed 'estimating"},
        {"swallowed allocation", "failed-allocations", "nothing failed"},
        {"divides by spread", "constant-outcome", "not finite"}};
    for (int64_t f = 0; f < EW_COUNT(faults); f++) {
        const outcome run = ELSEWISE("check", faulty(faults[f][0]), "--case", faults[f][1]);
        const char *verdict = strstr(run.out, text("FAIL  %s ", faults[f][1]));
        cr_expect(run.status == 1 && verdict && strstr(verdict, faults[f][2]), "%s:\n%s%s",
                  faults[f][0], run.out, run.err);
    }
}

Test(conformance, a_design_from_outside_the_tree_gives_the_answer) {
    setenv("PKG_CONFIG_PATH", build_path("packaging"), 1);
    const outcome built =
        SHELL("cp -r \"$1\" \"$2\"; cd \"$2\"\n"
              "cc -shared -fPIC design.c $(pkg-config --cflags --libs elsewise) -o design.so",
              source_path("examples/design"), scratch("mine"));
    cr_assert(built.status == 0 && !*built.err, "%s", built.err);
    assert_contains(ELSEWISE("check", scratch("mine/design.so")).out, " 0 failed");
    const outcome draft =
        ELSEWISE("init", scratch("mine/pupils.csv"), "--treatment", "tutored", "--outcome",
                 "spring", "--design", scratch("mine/design.so"), "--before", "autumn");
    cr_assert_eq(draft.status, 0, "%s", draft.err);
    cr_assert_null(strstr(draft.out, "models:"));
    const char *const pipelines[] = {scratch("mine/pipeline.yaml"),
                                     write_text("draft.yaml", draft.out)};
    for (int k = 0; k < 2; k++) {
        const char *results = scratch(text("results%d", k));
        const outcome run = ELSEWISE("run", pipelines[k], "--out", results);
        assert_contains(run.out, "tutored = 1 raises spring by 5.19");
        const char *report = report_of(results);
        assert_contains(report, "Parallel trends");
        cr_assert(!strstr(report, "Doubly robust") && !strstr(report, "hidden confound"));
    }
}

Test(conformance, the_template_builds_outside_the_tree_and_finds_the_effect) {
    setenv("PKG_CONFIG_PATH", build_path("packaging"), 1);
    const outcome built =
        SHELL("cp -r \"$1\" \"$2\"; cd \"$2\"\n"
              "cc -shared -fPIC estimator.c $(pkg-config --cflags --libs elsewise) -o estimator.so",
              source_path("examples/estimator"), scratch("mine"));
    cr_assert(built.status == 0 && !*built.err, "%s", built.err);
    assert_contains(ELSEWISE("check", scratch("mine/estimator.so")).out, " 0 failed");
    const outcome own = ELSEWISE("run", scratch("mine/pipeline.yaml"), "--out", scratch("own"),
                                 "--set", "dataset.with.rows=300");
    cr_assert_eq(own.status, 0, "%s", own.err);
    assert_contains(report_of(scratch("own")), "Partialling out");

    const char *results =
        run_study((design){2000, .confounding = 0.8}, "",
                  text("estimators: {mine: {use: '%s'}}", scratch("mine/estimator.so")));
    const char *line = strstr(read_file(text("%s/estimates.csv", results), NULL), "\nmine,");
    cr_assert(line);
    cr_assert_float_eq(strtod(strstr(line, "effect,") + strlen("effect,"), NULL), 1, 0.2);
}
