/* Saved models in a new process, and exported data. */
#include "fixtures.h"

#include <stdlib.h>

static void expect_refusal(outcome run, const char *message) {
    cr_assert_eq(run.status, 2, "%s", run.err);
    cr_assert_str_empty(run.out);
    assert_contains(run.err, message);
}

Test(predict, a_loaded_model_predicts_exactly_what_it_did) {
    static const char *const models[] = {
        "{use: linear}", "{use: constant, sampler: bootstrap}", "{use: fohl, with: {epochs: 2}}",
        "{use: tarnet, with: {epochs: 2}, sampler: {use: ensemble, with: {members: 2}}}"};
    const char *data = write_data(300, 1);
    for (int64_t i = 0; i < EW_COUNT(models); i++) {
        const char *out = scratch(text("out%ld", (long)i));
        succeed(ELSEWISE("run", write_study(text("models: {m: %s}", models[i])), "--out", out,
                         "--set", "dataset.with.test_fraction=0"));
        const char *saved =
            read_file(only_file(text("out%ld/runs/*/1/predictions.csv", (long)i)), NULL);
        cr_assert_eq(occurrences(saved, "\n"), 301);
        cr_assert(strcmp(succeed(ELSEWISE("predict", out, data, "--factual")), saved) == 0, "%s",
                  models[i]);
    }
}

Test(predict, many_rows_come_out_in_order_on_any_number_of_threads) {
    const char *data = write_data(20000, 1), *out = scratch("out");
    succeed(ELSEWISE("run", write_study("models: {m: linear}"), "--out", out));
    const char *lines = succeed(ELSEWISE("predict", out, data, "--jobs", "3"));
    cr_assert(strcmp(lines, succeed(ELSEWISE("predict", out, data, "--jobs", "1"))) == 0);
    long row = 0;
    while ((lines = strchr(lines, '\n')) && *++lines && strtol(lines, NULL, 10) == row + 1)
        row++;
    cr_assert_eq(row, 20000);
}

Test(predict, a_saved_policy_withholds_at_its_training_threshold) {
    const char *data = write_data(200, 1), *out = scratch("out");
    succeed(ELSEWISE(
        "run",
        write_study("propensity: linear\npolicies: {u: epistemic, p: propensity_quantiles}\n"
                    "models: {m: linear}"),
        "--out", out, "--set", "dataset.with.test_fraction=0"));
    cr_assert_eq(occurrences(succeed(ELSEWISE("predict", out, data)), "withheld"), 0);
    cr_assert_eq(occurrences(succeed(ELSEWISE("predict", out, data, "--policy", "u",
                                              "--reject-rate", "0.29")),
                             "withheld"),
                 58);
    cr_assert_eq(occurrences(succeed(ELSEWISE("predict", out, data, "--policy", "p",
                                              "--reject-rate", "0.3")),
                             "withheld"),
                 60);

    const char *two = write_text("two.csv", "x2,x1\n0,0\n0,50\n");
    const char *lines =
        succeed(ELSEWISE("predict", out, two, "--policy", "u", "--reject-rate", "0.05"));
    assert_contains(lines, ",1,\n2,1,");
    cr_assert_eq(occurrences(lines, "withheld"), 1);
    expect_refusal(ELSEWISE("predict", out, two, "--policy", "v", "--reject-rate", "0.1"),
                   "it has: u, p");
    expect_refusal(ELSEWISE("predict", out, two, "--policy", "u"), "go together");
}

Test(predict, the_best_ranked_model_is_the_default) {
    const char *data = write_data(500, 1), *out = scratch("out");
    succeed(ELSEWISE("run", write_study("models: {flat: constant, sloped: linear}"), "--out", out));
    cr_assert_str_eq(succeed(ELSEWISE("predict", out, data)),
                     succeed(ELSEWISE("predict", out, data, "--model", "sloped")));
    cr_assert_str_neq(succeed(ELSEWISE("predict", out, data)),
                      succeed(ELSEWISE("predict", out, data, "--model", "flat")));
    expect_refusal(ELSEWISE("predict", out, data, "--model", "steep"), "it has: flat, sloped");
}

Test(predict, a_damaged_model_file_is_refused) {
    const char *data = write_data(100, 1), *out = scratch("out");
    succeed(ELSEWISE("run", write_study("models: {m: linear}"), "--out", out));
    const char *path = only_file("out/runs/*/1/model.safetensors"),
               *name = path + strlen(scratch(""));
    size_t size;
    char *bytes = read_file(path, &size);
    const size_t cuts[] = {0, 5, 100, size - 1};
    for (int64_t i = 0; i < EW_COUNT(cuts); i++) {
        write_bytes(name, bytes, cuts[i]);
        expect_refusal(ELSEWISE("predict", out, data), "model.safetensors: the file is truncated");
    }
    bytes[size - 3] ^= 1;
    write_bytes(name, bytes, size);
    expect_refusal(ELSEWISE("predict", out, data), "checksum does not match");
    strstr(bytes + 8, "\"version\":\"1\"")[strlen("\"version\":\"")] = '2';
    write_bytes(name, bytes, size);
    expect_refusal(ELSEWISE("predict", out, data),
                   "has version 2, and this Elsewise reads version 1");
}

Test(predict, exported_bundles_give_the_runs_own_predictions) {
    const char *study =
        write_text("study.yaml",
                   "version: 1\ndataset: {use: synthetic, with: {rows: 300}}\nmodels: {m: linear}");
    const char *out = scratch("out"), *rows = scratch("data/train.csv");
    succeed(ELSEWISE("run", study, "--out", out));
    succeed(ELSEWISE("export", study, "--out", scratch("data")));
    const char *predicted =
        succeed(ELSEWISE("predict", out, rows, "--treatments", scratch("data/train_what_if.csv")));
    cr_assert_eq(occurrences(predicted, "\n"), 301);
    cr_assert(strncmp(predicted, read_file(only_file("out/runs/*/1/predictions.csv"), NULL),
                      strlen(predicted)) == 0);

    char *bundles = read_scratch("data/train_what_if.csv");
    strchr(bundles + 1000, '\n')[1] = '\0';
    expect_refusal(ELSEWISE("predict", out, rows, "--treatments", write_text("few.csv", bundles)),
                   "give one bundle a row");
}

Test(predict, export_undoes_the_encoding) {
    const char *table = "age,region,arm,well\n";
    for (int i = 0; i < 40; i++)
        table = text("%s%s,%s,%s,%s\n", table, i % 7 ? text("%d.5", i) : "",
                     i % 3 ? "north" : "\"south, far\"", i % 2 ? "drug" : "placebo",
                     i % 5 ? "yes" : "no");
    write_text("people.csv", table);
    const char *study =
        write_text("study.yaml", "version: 1\nmodels: {m: linear}\n"
                                 "dataset: {use: csv, with: {path: people.csv, treatment: arm, "
                                 "outcome: well, positive: yes, test_fraction: 0}}");
    succeed(ELSEWISE("export", study, "--out", scratch("data")));
    cr_assert_str_eq(read_scratch("data/train.csv"), table);
}
