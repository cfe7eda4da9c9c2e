/* The promises of docs/formats.md, against what release 1.2 added. */
#include "support/samples.h"

static const char *const studies[] = {"asked", "derived", "survival"};

static const char *sample(const char *name) {
    return source_path(text("tests/v3/%s", name));
}

Test(version_3, saved_models_predict_what_they_did) {
    const char *const ask[] = {sample("programs/ask"), build_path("elsewise"), NULL};
    expect_same_lines(succeed(run_program(ask)), sample("answers.txt"));
}

Test(version_3, models_of_a_dose_and_an_instrument_predict_what_they_did) {
    const char *const ask[] = {sample("personal/ask"), build_path("elsewise"), NULL};
    expect_same_lines(succeed(run_program(ask)), sample("personal/answers.txt"));
}

Test(version_3, an_explanation_and_a_rule_are_what_they_were) {
    const char *const ask[] = {sample("advice/ask"), build_path("elsewise"), NULL};
    expect_same_lines(succeed(run_program(ask)), sample("advice/answers.txt"));
}

Test(version_3, a_mix_of_columns_predicts_what_it_did) {
    const char *const ask[] = {sample("mixes/ask"), build_path("elsewise"), NULL};
    expect_same_lines(succeed(run_program(ask)), sample("mixes/answers.txt"));
}

Test(version_3, results_rebuild_their_tables) {
    static const char *const tables[][2] = {{"asked", "estimates.csv"},
                                            {"asked", "questions.csv"},
                                            {"derived", "estimates.csv"},
                                            {"saved_twice", "estimates.csv"},
                                            {"survival", "estimates.csv"}};
    succeed(run_program((const char *[]){"cp", "-r", sample("results"), scratch("copy"), NULL}));
    for (int64_t i = 0; i < EW_COUNT(tables); i++) {
        const char *name = text("%s/%s", tables[i][0], tables[i][1]);
        cr_assert(remove(scratch(text("copy/%s", name))) == 0, "%s", name);
        succeed(ELSEWISE("report", scratch(text("copy/%s", tables[i][0]))));
        expect_same_lines(read_file(scratch(text("copy/%s", name)), NULL),
                          sample(text("results/%s", name)));
    }
}

Test(version_3, networks_on_images_predict_what_they_did) {
    const char *const ask[] = {sample("images/ask"), build_path("elsewise"), NULL};
    expect_same_lines(succeed(run_program(ask)), sample("images/answers.txt"));
}

Test(version_3, a_bundle_study_chooses_and_estimates_what_it_did) {
    const char *const ask[] = {sample("bundles/ask"), build_path("elsewise"), NULL};
    expect_same_lines(succeed(run_program(ask)), sample("bundles/answers.txt"));
    succeed(run_program(
        (const char *[]){"cp", "-r", sample("bundles/results"), scratch("copy"), NULL}));
    cr_assert(remove(scratch("copy/estimates.csv")) == 0);
    succeed(ELSEWISE("report", scratch("copy")));
    expect_same_lines(read_file(scratch("copy/estimates.csv"), NULL),
                      sample("bundles/results/estimates.csv"));
}

Test(version_3, pipelines_still_run) {
    for (int64_t i = 0; i < EW_COUNT(studies); i++)
        succeed(ELSEWISE("run", sample(text("%s.yaml", studies[i])), "--out", scratch(studies[i])));
}

Test(version_3, plugins_conform) {
    succeed(ELSEWISE("check", build_path("tests/v3/check.so")));
    succeed(ELSEWISE("check", build_path("tests/v3/design.so")));
}
