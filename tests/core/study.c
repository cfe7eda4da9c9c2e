/* Studies: the same bytes however they are run, and nothing lost whatever goes wrong. */
#include "fixtures.h"

#include "base/files.h"

#include <elsewise/sdk/random.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

static const char *write_mixed_study(void) {
    write_data(700, 1);
    return write_study("replicates: 6\npropensity: linear\n"
                       "policies: {u: epistemic, p: propensity_trimming}\n"
                       "models:\n"
                       "  a: {use: linear, sweep: {penalty: [1, 30]}}\n"
                       "  b: {use: constant, sampler: {use: bootstrap, with: {members: 4}}}");
}

static void expect_done(outcome run) {
    cr_assert_eq(run.status, 0, "%s", run.err);
}

static void expect_same_tables(const char *a, const char *b) {
    static const char *const tables[] = {"metrics", "summary", "effects", "differences"};
    for (int64_t i = 0; i < EW_COUNT(tables); i++) {
        const char *expected = read_scratch(text("%s/%s.csv", a, tables[i]));
        cr_assert_gt(occurrences(expected, "\n"), 1);
        cr_assert(strcmp(expected, read_scratch(text("%s/%s.csv", b, tables[i]))) == 0,
                  "%s differs in %s", tables[i], b);
    }
}

static size_t count_files(const char *pattern) {
    size_t count;
    find_files(pattern, &count);
    return count;
}

Test(study, jobs_threads_shards_and_rivals_give_the_same_bytes) {
    const char *study = write_mixed_study();
    expect_done(ELSEWISE("run", study, "--out", scratch("one"), "--jobs", "1"));
    expect_done(ELSEWISE("run", study, "--out", scratch("two"), "--jobs", "2"));
    expect_done(ELSEWISE("run", study, "--out", scratch("threads"), "--jobs", "54"));
    running_program together[5];
    for (int i = 0; i < 5; i++)
        together[i] = start_program((const char *[]){
            build_path("elsewise"), "run", study, "--out", scratch(i < 3 ? "shards" : "rivals"),
            "--shard", i < 3 ? text("%d/3", i) : "0/1", NULL});
    for (int i = 0; i < 5; i++)
        expect_done(finish_program(together[i]));
    expect_same_tables("one", "two");
    expect_same_tables("one", "threads");
    expect_same_tables("one", "shards");
    expect_same_tables("one", "rivals");

    expect_done(ELSEWISE("run", study, "--out", scratch("other"), "--set", "seed=2"));
    cr_assert_str_neq(read_scratch("one/metrics.csv"), read_scratch("other/metrics.csv"));
}

Test(study, killed_at_twenty_moments_and_resumed) {
    write_data(300, 1);
    const char *study = write_study(
        text("replicates: 30\nmodels: {a: {use: linear, sweep: {penalty: [1, 9]}}, slow: %s}",
             faulty("milliseconds: 20")));
    expect_done(ELSEWISE("run", study, "--out", scratch("calm")));
    ew_random random = ew_random_from(1);
    int killed = 0;
    for (int i = 0; i < 20; i++) {
        const size_t before = count_files("killed/runs/*/*");
        const running_program run = start_program((const char *[]){
            build_path("elsewise"), "run", study, "--out", scratch("killed"), "--jobs", "2", NULL});
        /* Every other time, wait for progress first, so that a slow machine is also hit mid-study.
         */
        for (int wait = 0;
             i % 2 && wait < 1000 && before < 90 && count_files("killed/runs/*/*") == before;
             wait++)
            usleep(2000);
        usleep(ew_random_below(&random, 15000));
        kill(run.pid, SIGKILL);
        killed += finish_program(run).status == 128 + SIGKILL;
        size_t count;
        const char **runs = find_files("killed/runs/*/*", &count);
        for (size_t r = 0; r < count; r++)
            cr_assert(path_exists(text("%s/run.json", runs[r])) &&
                      path_exists(text("%s/predictions.csv", runs[r])));
    }
    cr_assert_gt(killed, 5);
    expect_done(ELSEWISE("run", study, "--out", scratch("killed")));
    expect_same_tables("calm", "killed");
    cr_assert_eq(count_files("killed/.elsewise/partial/*"), 0);
}

static int fits_after(const char *study, const char *setting) {
    write_text("fits", "");
    expect_done(ELSEWISE("run", study, "--out", scratch("out"), "--set", setting));
    return occurrences(read_scratch("fits"), "\n");
}

Test(study, a_lone_run_is_checked_first_and_gives_the_bytes_it_would_in_company) {
    write_data(300, 1);
    const char *study = write_study("models: {a: linear}");
    expect_done(ELSEWISE("run", study, "--out", scratch("lone")));
    expect_done(ELSEWISE("run", study, "--out", scratch("pair"), "--set", "models.b=constant"));
    cr_assert_str_eq(read_file(only_file("lone/runs/a*/1/predictions.csv"), NULL),
                     read_file(only_file("pair/runs/a*/1/predictions.csv"), NULL));

    const char *const mistakes[] = {"dataset.with.outcome=absent", "probe=linear"};
    for (int64_t i = 0; i < EW_COUNT(mistakes); i++) {
        const outcome run = ELSEWISE("run", study, "--out", scratch("none"), "--set", mistakes[i]);
        cr_assert_eq(run.status, EW_BAD_INPUT, "%s", run.err);
        assert_contains(run.err, i == 0 ? "absent" : "no hidden values");
        cr_assert_not(path_exists(scratch("none")));
    }
}

Test(study, running_again_does_only_what_changed) {
    size_t size;
    const char *binary = read_file(build_path("tests/core/faulty.so"), &size);
    write_bytes("mine.so", binary, size);
    write_data(100, 1);
    const char *study = write_study(text(
        "replicates: 2\nmodels: {a: {use: ./mine.so, with: {pid_file: '%s'}}}", scratch("fits")));
    cr_assert_eq(fits_after(study, "seed=1"), 2);
    const char *first = read_scratch("out/metrics.csv");
    cr_assert_eq(fits_after(study, "seed=1"), 0);
    cr_assert_eq(fits_after(study, "models.b=linear"), 0);
    cr_assert_eq(fits_after(study, "replicates=3"), 1);
    cr_assert_eq(fits_after(study, "models.a.with.milliseconds=1"), 2);
    cr_assert_eq(fits_after(study, "level=0.5"), 0);
    cr_assert_eq(fits_after(study, "seed=2"), 2);
    write_data(100, 1);
    cr_assert_eq(fits_after(study, "seed=1"), 0, "a file that was only touched is the same data");
    cr_assert_str_eq(read_scratch("out/metrics.csv"), first);
    write_data(100, 2);
    cr_assert_eq(fits_after(study, "seed=1"), 2);
    write_bytes("mine.so", binary, size + 1);
    cr_assert_eq(fits_after(study, "seed=1"), 2);
}

Test(study, a_bad_plugin_fails_its_own_run_with_the_cause) {
    static const char *const faults[][2] = {
        {"segfault", "crashed with signal 11"},
        {"hang", "past the timeout of 3 s"},
        {"exit", "exit with status 0"},
        {"nan", "faulty: a prediction is not finite"},
        {"memory", "faulty: out of memory"},
        {"silent", "faulty: failed with status 1 and no message"}};
    const char *models = "timeout: 3\nmodels:\n  good: linear\n";
    for (int64_t i = 0; i < EW_COUNT(faults); i++)
        models = text("%s  m%ld: %s\n", models, (long)i, faulty(text("fault: %s", faults[i][0])));
    write_data(100, 1);
    const outcome run =
        ELSEWISE("run", write_study(models), "--out", scratch("out"), "--jobs", "2");
    cr_assert_eq(run.status, 1);
    assert_contains(run.out, "1 finished, 6 failed");
    for (int64_t i = 0; i < EW_COUNT(faults); i++) {
        assert_contains(run.err, faults[i][1]);
        assert_contains(read_scratch("out/failures.csv"), faults[i][1]);
    }
    cr_assert_gt(metric(scratch("out"), "good,*,1,out,none,0,sqrt_pehe"), 0);
    cr_assert(!strstr(read_scratch("out/metrics.csv"), "nan"));
    cr_assert_eq(count_files("out/runs/*/*"), 1);
    assert_contains(ELSEWISE("report", scratch("out")).out, "1 finished, 6 failed");
}

Test(study, a_failing_write_loses_nothing) {
    write_data(8000, 1);
    const char *study = write_study("models: {a: linear}");
    expect_done(ELSEWISE("run", study, "--out", scratch("out")));
    const char *before = read_scratch("out/metrics.csv");
    const outcome run = run_program(
        (const char *[]){"sh", "-c", "ulimit -f 400 && exec \"$@\"", "sh", build_path("elsewise"),
                         "run", study, "--out", scratch("out"), "--set", "replicates=2", NULL});
    cr_assert_eq(run.status, 1, "%s", run.err);
    assert_contains(run.err, "predictions.csv: File too large; make room and run again");
    cr_assert_str_eq(read_scratch("out/metrics.csv"), before);
    cr_assert_eq(count_files("out/runs/*/*"), 1);
    cr_assert_eq(count_files("out/.elsewise/partial/*"), 0);
    expect_done(ELSEWISE("run", study, "--out", scratch("out"), "--set", "replicates=2"));
    cr_assert_eq(occurrences(read_scratch("out/failures.csv"), "\n"), 1);
}

static bool is_running(long pid) {
    char status[256] = "";
    FILE *file = fopen(text("/proc/%ld/stat", pid), "r");
    const bool read = file && fgets(status, sizeof status, file);
    if (file)
        fclose(file);
    return read && !strstr(status, ") Z ");
}

static void expect_no_worker_after(int signal_number, int status) {
    write_data(100, 1);
    const char *fits = write_text("fits", "");
    const char *study = write_study(
        text("replicates: 2\nmodels: {a: %s}", faulty(text("fault: hang, pid_file: '%s'", fits))));
    const running_program run = start_program((const char *[]){
        build_path("elsewise"), "run", study, "--out", scratch("out"), "--jobs", "2", NULL});
    for (int wait = 0; wait < 3000 && occurrences(read_scratch("fits"), "\n") < 2; wait++)
        usleep(10000);
    kill(run.pid, signal_number);
    cr_assert_eq(finish_program(run).status, status);
    char *pids = read_scratch("fits");
    for (int i = 0; i < 2; i++) {
        const long pid = strtol(pids, &pids, 10);
        for (int wait = 0; wait < 1000 && is_running(pid); wait++)
            usleep(10000);
        cr_assert(pid > 0 && !is_running(pid));
    }
}

Test(study, an_interrupt_leaves_no_worker) {
    expect_no_worker_after(SIGINT, 130);
}

Test(study, a_kill_leaves_no_worker) {
    expect_no_worker_after(SIGKILL, 128 + SIGKILL);
}

Test(study, files_of_the_users_are_left_alone) {
    write_data(100, 1);
    const char *study = write_study("models: {a: linear}");
    write_text("out/notes.txt", "mine");
    write_text("out/metrics.csv", "mine");
    const outcome refused = ELSEWISE("run", study, "--out", scratch("out"));
    cr_assert_eq(refused.status, 2);
    assert_contains(refused.err, "metrics.csv was not written by Elsewise");
    cr_assert_str_eq(read_scratch("out/metrics.csv"), "mine");

    remove(scratch("out/metrics.csv"));
    expect_done(ELSEWISE("run", study, "--out", scratch("out")));
    const char *record = only_file("out/runs/*/1/run.json"),
               *run = path_folder(test_host(), record);
    cr_assert(rename(scratch("out/notes.txt"), text("%s/notes.txt", run)) == 0 &&
              remove(record) == 0);
    expect_done(ELSEWISE("run", study, "--out", scratch("out")));
    cr_assert(path_exists(record));
    cr_assert_str_eq(read_file(text("%s/notes.txt", run), NULL), "mine");

    write_text("out/summary.csv", "edited");
    cr_assert_eq(ELSEWISE("report", scratch("out")).status, 2);
    cr_assert_str_eq(read_scratch("out/summary.csv"), "edited");
}

Test(study, a_record_may_be_laid_out_anew_but_not_cut) {
    write_data(100, 1);
    expect_done(ELSEWISE("run", write_study("models: {a: linear}"), "--out", scratch("out")));
    const char *path = only_file("out/runs/*/1/run.json"), *name = path + strlen(scratch(""));
    const char *before = read_scratch("out/metrics.csv");
    char *record = read_file(path, NULL);
    write_bytes(name, record, strlen(record) - 10);
    const outcome cut = ELSEWISE("report", scratch("out"));
    cr_assert_eq(cut.status, 2);
    assert_contains(cut.err, "the file is damaged");

    for (char *end = record; (end = strchr(end, '\n'));)
        *end = ' ';
    write_text(name, record);
    expect_done(ELSEWISE("report", scratch("out")));
    cr_assert_str_eq(read_scratch("out/metrics.csv"), before);
}

Test(study, keeping_nothing_leaves_only_the_record) {
    const char *data = write_data(100, 1);
    expect_done(ELSEWISE("run",
                         write_study("keep: {models: off, predictions: off}\nmodels: {a: linear}"),
                         "--out", scratch("out")));
    assert_contains(only_file("out/runs/*/*/*"), "run.json");
    const outcome predicted = ELSEWISE("predict", scratch("out"), data);
    cr_assert_eq(predicted.status, 2);
    assert_contains(predicted.err, "keep: {models: on}");
}

Test(study, labels_stay_text) {
    write_data(100, 1);
    expect_done(ELSEWISE("run", write_study("models: {'=SUM(1,2)': linear, '../../up': constant}"),
                         "--out", scratch("out")));
    assert_contains(read_scratch("out/metrics.csv"), "\n\"'=SUM(1,2)\",,1,within,");
    cr_assert_eq(count_files("out/runs/*/1/run.json"), 2);
}

Test(study, a_slurm_array_gives_the_same_bytes_under_an_awkward_path) {
    if (!getenv("SLURM_CONF")) {
        cr_assert(!getenv("CI"), "CI must start a cluster");
        cr_skip_test("SLURM_CONF is not set; see scripts/slurm-cluster");
    }
    const char *folder = "it's \"é\" 100%j $HOME", *study = write_mixed_study();
    expect_done(ELSEWISE("run", study, "--out", scratch("here"), "--set", "models.it's=constant"));
    write_text(text("%s/data.csv", folder), read_scratch("data.csv"));
    study = write_text(text("%s/my study.yaml", folder), read_scratch("study.yaml"));
    const outcome run =
        ELSEWISE("submit", study, "--out", scratch(text("%s/out", folder)), "--shards", "3",
                 "--set", "models.it's=constant", "--wait", "--", "--time=5");
    expect_done(run);
    assert_contains(run.out, "24 finished, 0 failed");
    expect_same_tables("here", text("%s/out", folder));
    cr_assert_eq(count_files("it*/out/slurm/*.log"), 4);

    const outcome refused = ELSEWISE("submit", study, "--out", scratch("never"), "--shards", "2",
                                     "--", "--partition=absent");
    cr_assert_eq(refused.status, 1);
    assert_contains(refused.err, "sbatch did not accept the job");
}
