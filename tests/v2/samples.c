/* The promises of docs/formats.md, against what release 1.1 added. The tests of the Python and R
 * packages take the scripts, the pickle and the RDS file. */
#include "support/samples.h"

static const char *const studies[] = {"amounts", "bundles", "cures", "doses", "scores"};

static const char *sample(const char *name) {
    return source_path(text("tests/v2/%s", name));
}

static const char *built(const char *name) {
    return build_path(text("tests/v2/%s", name));
}

Test(version_2, saved_models_predict_what_they_did) {
    const char *const ask[] = {sample("programs/ask"), build_path("elsewise"), NULL};
    expect_same_lines(succeed(run_program(ask)), sample("stored/answers.txt"));
}

Test(version_2, results_rebuild_their_tables) {
    static const char *const tables[] = {"cures/estimates.csv", "cures/balance.csv",
                                         "cures/effects.csv", "doses/estimates.csv",
                                         "scores/metrics.csv"};
    succeed(run_program((const char *[]){"cp", "-r", sample("results"), scratch("copy"), NULL}));
    for (int64_t i = 0; i < EW_COUNT(tables); i++)
        cr_assert(remove(scratch(text("copy/%s", tables[i]))) == 0, "%s", tables[i]);
    for (int64_t i = 0; i < EW_COUNT(studies); i++)
        assert_contains(succeed(ELSEWISE("report", scratch(text("copy/%s", studies[i])))),
                        " finished, 0 failed");
    for (int64_t i = 0; i < EW_COUNT(tables); i++)
        expect_same_lines(read_file(scratch(text("copy/%s", tables[i])), NULL),
                          sample(text("results/%s", tables[i])));
    assert_contains(read_file(scratch("copy/cures/report.html"), NULL), "letter");
    assert_contains(read_file(scratch("copy/cures/scores.csv"), NULL), "propensity");
}

Test(version_2, pipelines_still_run) {
    for (int64_t i = 0; i < EW_COUNT(studies); i++)
        succeed(ELSEWISE("run", sample(text("%s.yaml", studies[i])), "--out", scratch(studies[i])));
}

Test(version_2, plugins_conform) {
    const char *const names[] = {"bounds.so", "estimator.so", "network.so", "trial.so"};
    for (int64_t i = 0; i < EW_COUNT(names); i++)
        succeed(ELSEWISE("check", built(names[i])));
}

Test(version_2, plugins_run_together) {
    const char *results = run_pipeline(text("version: 1\ndataset: '%s'\nmodels: {network: '%s'}\n"
                                            "estimators: {partial: '%s', bounds: '%s'}\n",
                                            built("trial.so"), built("network.so"),
                                            built("estimator.so"), built("bounds.so")));
    const char *const labels[] = {"aipw", "bounds", "partial"};
    for (int64_t i = 0; i < EW_COUNT(labels); i++)
        cr_assert_float_eq(
            table_value(text("%s/estimates.csv", results), text("%s,*,*,1,all,effect", labels[i])),
            2, 0.1, "%s", labels[i]);
    const double lowest = table_value(text("%s/lowest.csv", results), "bounds,*,*");
    cr_assert(lowest > 1.7 && lowest < 2, "%g", lowest);
    cr_assert_lt(metric(results, "network,*,*,within,none,*,sqrt_pehe"), 0.5);
    assert_contains(read_file(text("%s/report.html", results), NULL), "The lowest effect by gamma");
}

Test(version_2, a_caller_still_works) {
    succeed(run_program((const char *[]){built("caller"), sample("results/scores"),
                                         sample("rows.csv"), scratch("saved"), NULL}));
}
