/* What a results folder gives back, and what it must not. */
#include "fixtures.h"
#include "kit/kit.h"

#include "base/files.h"

#include <signal.h>
#include <unistd.h>

static outcome run_in(const char *out, const char *study, const char *flag) {
    const outcome run = ELSEWISE("run", study, "--out", scratch(out), flag);
    cr_assert_eq(run.status, 0, "%s", run.err);
    return run;
}

static const char *counting_model(const char *file) {
    return faulty(text("pid_file: '%s'", scratch(file)));
}

static int fits_in(const char *file) {
    return occurrences(read_scratch(file), "\n");
}

Test(reuse, a_new_level_policy_rate_or_estimator_refits_no_model_and_no_helper) {
    write_data(200, 1);
    const char *study = write_text(
        "study.yaml",
        text("version: 1\ndataset: {use: csv, with: {path: data.csv, treatment: t, outcome: y}}\n"
             "aipw: {outcome: %s, propensity: linear}\nmodels: {a: %s}\npolicies: {p: random}",
             counting_model("helpers"), counting_model("models")));
    run_in("out", study, NULL);
    const int helpers = fits_in("helpers");
    const char *changes[] = {"--set=level=0.5", "--set=policies.q=random", "--set=reject_rates=0.3",
                             "--set=estimators.more=aipw"};
    for (int64_t i = 0; i < EW_COUNT(changes); i++)
        assert_contains(run_in("out", study, changes[i]).err, "a: using the earlier fit");
    assert_contains(read_scratch("out/estimates.csv"), "\nmore,,1,1,all,effect,");
    cr_assert(fits_in("models") == 1 && helpers >= 5 && fits_in("helpers") == helpers);

    assert_contains(run_in("out", study, "--set=seed=2").err,
                    "a: fitting again, since the seed has changed");
    run_in("out", study, NULL);
    cr_assert_eq(fits_in("models"), 2);
    run_in("out", study, "--force");
    cr_assert(fits_in("models") == 3 && fits_in("helpers") == 3 * helpers);
}

Test(reuse, an_earlier_fit_gives_the_bytes_of_a_new_one) {
    const char *study = write_text(
        "study.yaml", "version: 1\ndataset: {use: synthetic, with: {rows: 300}}\nprobe: linear\n"
                      "models: {a: {use: fohl, with: {preset: paper, epochs: 2}, sampler: {use: "
                      "ensemble, with: {members: 2}}}}");
    run_in("reused", study, NULL);
    run_in("reused", study, "--set=level=0.5");
    run_in("fresh", study, "--set=level=0.5");
    assert_contains(read_scratch("fresh/metrics.csv"), "confounders_mse");
    cr_assert_str_eq(read_scratch("reused/metrics.csv"), read_scratch("fresh/metrics.csv"));
    cr_assert_str_eq(read_scratch("reused/report.html"), read_scratch("fresh/report.html"));
}

Test(reuse, a_rebuilt_plugin_is_named_as_the_cause) {
    size_t size;
    const char *binary = read_file(build_path("tests/core/faulty.so"), &size);
    write_bytes("mine.so", binary, size);
    write_data(100, 1);
    const char *study = write_study("models: {a: ./mine.so}");
    run_in("out", study, NULL);
    write_bytes("mine.so", binary, size + 1);
    assert_contains(run_in("out", study, NULL).err,
                    "a: fitting again, since its plugin has been rebuilt");
}

Test(reuse, a_file_that_was_cut_short_is_named_and_made_again) {
    write_data(100, 1);
    const char *study = write_study("models: {a: linear}");
    run_in("out", study, NULL);
    const char *names[] = {"model.safetensors", "predictions.csv", "run.json"};
    for (int64_t i = 0; i < EW_COUNT(names); i++) {
        const char *path = only_file(text("out/runs/*/1/%s", names[i]));
        size_t before, after;
        read_file(path, &before);
        cr_assert_eq(truncate(path, (off_t)before / 2), 0);
        assert_contains(run_in("out", study, NULL).err, text("%s is cut short", names[i]));
        read_file(path, &after);
        cr_assert_gt(after, before * 9 / 10);
    }
    assert_contains(run_in("out", study, NULL).err, "1 of 1 runs are finished already");
}

Test(reuse, the_tables_of_an_earlier_pipeline_do_not_outlast_it) {
    write_data(100, 1);
    run_in("out", write_study("models: {a: linear}"), "--set=aipw=on");
    assert_contains(read_scratch("out/effects.csv"), "aipw");
    const char *fits = write_text("fits", "");
    const char *study =
        write_study(text("models: {b: %s}", faulty(text("fault: hang, pid_file: '%s'", fits))));
    const running_program run = start_program(
        (const char *[]){build_path("elsewise"), "run", study, "--out", scratch("out"), NULL});
    for (int wait = 0; wait < 6000 && fits_in("fits") == 0; wait++)
        usleep(10000);
    kill(run.pid, SIGINT);
    finish_program(run);
    cr_assert(!path_exists(scratch("out/effects.csv")) && !path_exists(scratch("out/report.html")));

    assert_contains(run_in("out", write_study("models: {a: linear}"), NULL).err, "replicate 1");
    size_t tables;
    find_files("out/*.csv", &tables);
    run_in("new", scratch("study.yaml"), NULL);
    size_t expected;
    find_files("new/*.csv", &expected);
    cr_assert(tables == expected && !strstr(read_scratch("out/effects.csv"), "aipw"));
}

Test(reuse, every_rename_is_followed_by_a_sync_of_its_folder) {
    write_data(100, 1);
    const outcome run = SHELL(
        "cd \"$1\"; ASAN_OPTIONS=detect_leaks=0 strace -qq -ff -y -o trace -e trace=fsync,/^rename "
        "\"$2\" run \"$3\" --out \"$PWD/out\" >&2; cat trace.* | grep -v '^---'",
        path_absolute(test_host(), scratch("")), build_path("elsewise"),
        write_study("models: {a: linear}"));
    cr_assert_eq(run.status, 0, "%s", run.err);
    assert_contains(run.out, "/1\"");
    for (char *rename = run.out; (rename = strstr(rename, "rename")); rename++) {
        char *next = strchr(rename, '\n'), *target = next;
        while (*target != '/')
            target--;
        const char *start = target;
        while (*start != '"')
            start--;
        const char *folder = text("<%.*s>)", (int)(target - start - 1), start + 1);
        assert_contains(text("%.*s", (int)strcspn(next + 1, "\n"), next + 1), folder);
    }
}
