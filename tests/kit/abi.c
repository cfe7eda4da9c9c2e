/* Guards on the boundary between the host and its plugins. layout.c has those on the structs. */
#include "kit/kit.h"

#include "host/abi.h"

#include <elsewise/sdk/rows.h>

Test(abi, extensions_keep_their_names) {
    cr_assert_str_eq(EW_HOST_MODELS, "elsewise.host.models/1");
    cr_assert_str_eq(EW_MODEL_REPRESENTATION, "elsewise.model.representation/1");
    cr_assert_str_eq(EW_DATASET_ORACLE, "elsewise.dataset.oracle/1");
}

Test(abi, every_plugin_exports_one_symbol_and_the_program_lends_none) {
    const outcome run = SHELL("nm -Dj --defined-only \"$1\"/plugins/*.so \"$1\"/elsewise | grep -E "
                              "'^[a-z]' | grep -v @ | sort -u",
                              build_path("."));
    cr_assert_str_eq(run.out, "elsewise_plugin\n", "%s%s", run.out, run.err);
}

Test(abi, plugins_written_for_release_1_conform) {
    const char *const names[] = {"dataset", "model", "network", "policy", "sampler"};
    for (int64_t i = 0; i < EW_COUNT(names); i++)
        assert_conforms(ELSEWISE("check", build_path(text("tests/v1/%s.so", names[i]))));
}

Test(abi, plugins_written_for_release_1_run_together) {
    const char *folder = build_path("tests/v1");
    const char *results =
        run_pipeline(text("version: 1\naipw: off\n"
                          "dataset: {use: '%s/dataset.so', with: {rows: 300}}\n"
                          "models:\n"
                          "  old:\n"
                          "    use: '%s/model.so'\n"
                          "    sampler: {use: '%s/sampler.so', with: {halves: 10}}\n"
                          "policies: {regret: {use: '%s/policy.so'}}\n",
                          folder, folder, folder, folder));
    /* One effect for everyone would miss by 0.63, the spread of tanh of a standard normal. */
    cr_assert_lt(metric(results, "old,*,*,out,none,*,sqrt_pehe"), 0.5);
    cr_assert_float_eq(metric(results, "old,*,*,within,regret,0.1,rejected"), 0.1, 0.01);
}

/* The build gives them no path to core/. scripts/check-layers finds a path that climbs to it. */
Test(abi, nothing_outside_the_core_includes_it) {
    const outcome paths =
        SHELL("grep -E '\"command\".* -o (plugins|sdk)/' \"$1\" | grep -cE -- '-I[^ ]*\\bcore\\b' "
              "|| grep -qE '\"command\".* -o plugins/' \"$1\"",
              build_path("compile_commands.json"));
    cr_assert(paths.status == 0 && strcmp(paths.out, "0\n") == 0, "%s%s", paths.out, paths.err);
}

/* They meet rows and features that have grown, from a dataset and to a model that use the growth.
 */
Test(abi, plugins_written_for_release_1_mix_with_todays) {
    const char *rows = "x,t,y,w,c\n", *folder = build_path("tests/v1");
    for (int i = 0; i < 200; i++)
        rows = text("%s%.2f,%d,%.2f,%d,%d\n", rows, i * 37 % 101 / 50.0, i % 2,
                    i * 37 % 101 / 50.0 + 2 * (i % 2) + i * 13 % 17 / 40.0, 1 + i % 3, i / 5);
    write_text("rows.csv", rows);
    const char *pipeline = write_text(
        "study.yaml",
        text("version: 1\n"
             "dataset: {use: csv, with: {path: rows.csv, treatment: t, outcome: y, weights: w, "
             "cluster: c}}\n"
             "aipw: {outcome: '%1$s/model.so'}\n"
             "models:\n"
             "  old: '%1$s/model.so'\n"
             "  network: {use: '%1$s/network.so', with: {epochs: 2}}\n"
             "  new: {use: linear, sampler: {use: '%1$s/sampler.so', with: {halves: 4}}}\n"
             "policies: {regret: '%1$s/policy.so'}\n",
             folder));
    const outcome run = ELSEWISE("run", pipeline, "--out", scratch("out"));
    cr_assert_eq(run.status, 0, "%s", run.err);
    assert_contains(run.err, "cannot use weights");
    cr_assert_float_eq(table_value(scratch("out/effects.csv"), "new,,1,1,model"), 2, 0.1);
    cr_assert_float_eq(table_value(scratch("out/effects.csv"), "old,,1,1,aipw"), 2, 0.1);
    cr_assert_eq(ELSEWISE("predict", scratch("out"), scratch("rows.csv"), "--model=old",
                          "--policy=regret", "--reject-rate=0.1")
                     .status,
                 0);
}

/* Release 1 let a plugin leave a size at 0. What lies past its own members is then not read. */
Test(abi, structs_without_a_size_are_read_as_release_1_had_them) {
    const ew_rows *whole = load_data("overlap", "{rows: 50}", 1)->train->rows;
    ew_schema schema = *whole->schema;
    ew_rows given = *whole;
    given.size = schema.size = 0;
    given.schema = &schema;
    given.weights = whole->outcomes;
    const ew_rows *read = rows_read(test_host(), &given);
    cr_assert(read->size == sizeof *read && read->outcomes == whole->outcomes && !read->weights);
    cr_assert_eq(read->schema->size, sizeof schema);
    cr_assert_str_eq(ew_feature_at(read->schema, 0)->column, ew_feature_at(&schema, 0)->column);
}

Test(abi, crossed_clusters_follow_their_rows) {
    ew_rows rows = ew_rows_slice(load_data("overlap", "{rows: 50}", 1)->train->rows, 0, 3), picked;
    rows.crossed_clusters = (const int32_t[]){0, 1, 2, 3, 4, 5};
    cr_assert_eq(ew_rows_slice(&rows, 1, 2).crossed_clusters[1], 3);
    cr_assert_eq(ew_rows_select(test_host(), &rows, (const int64_t[]){2, 0}, 2, &picked), EW_OK);
    cr_assert_arr_eq(picked.crossed_clusters, ((const int32_t[]){4, 5, 0, 1}), 4 * sizeof(int32_t));
}

Test(abi, each_public_header_stands_alone_in_plain_c11) {
    const outcome run = SHELL("cd \"$1\"; for header in elsewise/*.h elsewise/sdk/*.h; do\n"
                              "  cc -std=c11 -Wall -Wextra -Wpedantic -Werror -I. -fsyntax-only "
                              "-xc - <<<\"#include <$header>\"\n"
                              "done",
                              source_path("include"));
    cr_assert(run.status == 0, "%s", run.err);
}
