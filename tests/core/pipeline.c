/* Reading pipelines: what is accepted, and how the rest is refused. */
#include "fixtures.h"

#include "base/files.h"
#include "base/json.h"
#include "study/override.h"

#define START "version: 1\ndataset: synthetic\n"

static void expect_refusal(const char *yaml, const char *message) {
    const outcome run = ELSEWISE("run", write_text("study.yaml", yaml), "--out", scratch("out"));
    cr_assert_eq(run.status, 2, "%s gave %d: %s", yaml, run.status, run.err);
    assert_contains(run.err, message);
    cr_assert_str_empty(run.out);
    cr_assert(!path_exists(scratch("out")), "%s made a results folder", yaml);
}

Test(pipeline, bad_input_names_its_place_and_remedy) {
    static const char *const cases[][2] = {
        {START "models:\n  a: {use: linear, with: {penlaty: 1}}",
         "study.yaml:4:27: linear has no option 'penlaty'; did you mean 'penalty'?"},
        {START "modles: {a: linear}",
         "study.yaml:3:1: a pipeline has no key 'modles'; did you mean 'models'?"},
        {START "models: {a: lineer}",
         "study.yaml:3:13: there is no plugin 'lineer'; did you mean 'linear'?"},
        {START "models: {a: ./absent.so}", "absent.so: cannot read it"},
        {START "models: {a: random}", "random is a policy, and a model is needed"},
        {START "models: {a: {use: linear, with: {penalty: -1}}}",
         "must be a number from 1e-06 to 1000000, not '-1'"},
        {START "models: {a: {use: linear, with: {penalty: nan}}}", "not 'nan'"},
        {START "models: {a: {use: linear, with: {penalty: [1, 2]}}}", "use `sweep`"},
        {START "models: {a: {use: linear, sweep: {penalty: 1}}}", "needs a list of values"},
        {START "models: {a: {use: linear, sweep: {penalty: [1, 1.0]}}}", "penalty=1 twice"},
        {START "models: {a: {use: linear, with: {penalty: 1}, sweep: {penalty: [2]}}}",
         "both `with` and `sweep`"},
        {START "models: {a: linear, a: constant}", "study.yaml:3:21: the key 'a' is repeated"},
        {START "models: {a: {with: {}}}", "needs `use: NAME`"},
        {START "models: {}", "'models' is empty"},
        {START "models: [linear]", "as a map"},
        {START "models: &m {a: *m}", "needs a finished anchor"},
        {START "models:\n\ta: linear", "study.yaml:4:1: this is not valid YAML"},
        {START "models: {a: linear}\nreplicates: 2.5", "a whole number"},
        {START "models: {a: {use: linear, sweep: {penalty: [1, 2]}}}\nreplicates: 600000",
         "limit of 1,000,000"},
        {START "models: {a: linear}\nreject_rates: [1.5]", "from 0 to 1"},
        {START "models: {a: linear}\npolicies: {none: random}", "the label 'none'"},
        {START "models: {a: {use: linear, sampler: point}}\npolicies: {u: epistemic}",
         "needs draws"},
        {START "models: {a: linear}\npolicies: {u: propensity_trimming}", "is a bundle"},
        {START "models: {a: linear}\n---\nversion: 1", "a second document"},
        {"version: 2\nnovelty: 1", "reads pipeline version 1, not 2"},
        {"dataset: synthetic\nmodels: {a: linear}", "add `version: 1`"},
        {"version: 1\nmodels: {a: linear}\ndataset: csv", "csv needs the option 'path'"},
        {"version: 1\nmodels: {a: linear}\ndataset: {use: csv, with: {path: no.csv}}",
         "no.csv: No such file"},
        {"seed:\u00A03\nlevel: 0.9", "no-break spaces"},
        {"```yaml\nversion: 1\n```", "remove the ``` lines"},
        {"", "there is nothing in it"},
    };
    for (int64_t i = 0; i < EW_COUNT(cases); i++)
        expect_refusal(cases[i][0], cases[i][1]);
    expect_refusal(text(START "models: {a: %s}", faulty("")), "faulty cannot serve a bundle");
}

Test(pipeline, a_file_that_is_no_plugin_is_refused) {
    size_t size;
    const char *plugin = read_file(build_path("tests/core/faulty.so"), &size);
    write_bytes("cut.so", plugin, size / 3);
    write_text("text.so", "not a shared object");
    expect_refusal(START "models: {a: ./cut.so}", "cut short");
    expect_refusal(START "models: {a: ./text.so}", "a plugin is a shared object");
    expect_refusal(text(START "models: {a: '%s'}", build_path("tests/core/no_plugin.so")),
                   "not an Elsewise plugin");
}

Test(pipeline, limits_stop_a_bomb) {
    const char *laughs = "anchors:\n  - &a0 [x, x, x, x, x, x, x, x, x, x]\n", *nested = "x";
    for (int i = 1; i < 9; i++)
        laughs = text("%s  - &a%d [*a%d, *a%d, *a%d, *a%d, *a%d]\n", laughs, i, i - 1, i - 1, i - 1,
                      i - 1, i - 1);
    for (int i = 0; i < 40; i++)
        nested = text("[%s]", nested);
    expect_refusal(laughs, "limit of 100,000 nodes");
    expect_refusal(text("anchors: %s", nested), "limit of 32 levels");
    expect_refusal(text("#%*s", 1 << 20, ""), "limit of 1 MiB");
}

static pipeline read_with(const char *yaml, const char *const *overrides, int64_t count) {
    pipeline read;
    cr_assert(pipeline_read(test_host(), write_text("study.yaml", yaml), overrides, count, &read) ==
                  EW_OK,
              "%s", last_error());
    return read;
}

static double penalty_of(const pipeline *read, int model, int variant) {
    return json_number_at(
        json_object_get(read->models.items[model].models.items[variant].component->json, "with"),
        "penalty");
}

Test(pipeline, anchors_merge_and_an_override_touches_one_user_of_an_anchor) {
    const char *yaml = START "models:\n"
                             "  a: &base {use: linear, with: {penalty: 1e-3}}\n"
                             "  b: *base\n"
                             "  c: {<<: *base, with: {penalty: 5}}\n"
                             "keep: {models: No, predictions: True}\n";
    const pipeline read = read_with(yaml, (const char *[]){"models.b.with.penalty=7"}, 1);
    cr_assert_eq(penalty_of(&read, 0, 0), 0.001);
    cr_assert_eq(penalty_of(&read, 1, 0), 7);
    cr_assert_eq(penalty_of(&read, 2, 0), 5);
    cr_assert(!read.keep_models && read.keep_predictions);
}

Test(pipeline, overrides_replace_sweeps_extend_bare_names_and_remove_models) {
    const char *yaml =
        START "models: {a: {use: linear, sweep: {penalty: [1, 2]}}, b.1: linear, c: constant}";
    const char *overrides[] = {"models.a.with.penalty=9", "models.b.1.sweep.penalty=[3, 4]",
                               "models.c=null", "replicates=[9, 1]"};
    const pipeline read = read_with(yaml, overrides, EW_COUNT(overrides));
    cr_assert_eq(read.models.count, 2);
    cr_assert(read.models.items[0].models.count == 1 && penalty_of(&read, 0, 0) == 9);
    cr_assert(read.models.items[1].models.count == 2 && penalty_of(&read, 1, 1) == 4);
    cr_assert(read.replicates.count == 2 && read.replicates.items[0] == 1 &&
              read.replicates.items[1] == 9);
}

Test(pipeline, a_dry_run_lists_the_product_of_sweeps_and_writes_nothing) {
    const char *path = write_text(
        "study.yaml", "version: 1\nreplicates: 2\n"
                      "dataset: {use: synthetic, with: {rows: 100}, sweep: {measured: [0, 3]}}\n"
                      "models: {a: {use: linear, sweep: {penalty: [1e-1, 2]}}, b: constant}");
    const outcome run = ELSEWISE("run", path, "--out", scratch("out"), "--dry-run");
    cr_assert_eq(run.status, 0, "%s", run.err);
    assert_contains(run.out, "a (measured=3;penalty=0.1), replicate 2\n");
    assert_contains(run.out, "12 runs: 12 to do");
    cr_assert(!path_exists(scratch("out")));
}

Test(pipeline, bad_usage_is_status_2) {
    const char *path = write_text("study.yaml", START "models: {a: linear}");
    const struct {
        outcome run;
        const char *message;
    } cases[] = {
        {ELSEWISE("rnu"), "did you mean 'run'?"},
        {ELSEWISE("run"), "usage: elsewise run PIPELINE"},
        {ELSEWISE("run", path, "--job", "2"), "did you mean --jobs?"},
        {ELSEWISE("run", path, "--jobs", "0"), "from 1 to"},
        {ELSEWISE("run", path, "--shard", "3/3"), "the last is 2/3"},
        {ELSEWISE("run", path, "--set", "models.a.with.penalti=1"),
         "--set models.a.with.penalti: linear has no option"},
        {ELSEWISE("run", path, "--set", "seed"), "KEY=VALUE"},
        {ELSEWISE("run", path, "--out", path), "is a file"},
        {ELSEWISE("export", path), "needs --out"},
        {ELSEWISE("report", scratch("")), "holds no results"},
    };
    for (int64_t i = 0; i < EW_COUNT(cases); i++) {
        cr_assert_eq(cases[i].run.status, 2, "%s", cases[i].message);
        assert_contains(cases[i].run.err, cases[i].message);
    }
}

Test(pipeline, plugins_shows_options_and_capabilities) {
    assert_contains(ELSEWISE("plugins").out, "  monte_carlo ");
    const outcome one = ELSEWISE("plugins", "linear");
    assert_contains(one.out, "penalty: number from 1e-06 to 1000000; default 1");
    assert_contains(one.out, "serves bundles");
}

Test(pipeline, every_shipped_pipeline_reads) {
    int64_t count;
    const char **names = folder_list(test_host(), source_path("pipelines"), &count);
    cr_assert_gt(count, 10);
    for (int64_t i = 0; i < count; i++) {
        const char *path = source_path(text("pipelines/%s", names[i]));
        const char *anywhere = text("dataset.with.path=%s", path);
        pipeline read;
        cr_assert(pipeline_read(test_host(), path, &anywhere,
                                strstr(read_file(path, NULL), "../data") != NULL, &read) == EW_OK,
                  "%s", last_error());
    }
}
