/* Long work says its stage, and gives a time left only from a pace that it has measured. */
#include "fixtures.h"
#include "study/pace.h"

#include <fcntl.h>
#include <math.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

Test(progress, a_stage_is_timed_from_its_own_start_and_counts_down_between_reports) {
    stage_clock stage = {0};
    stage_advance(&stage, "data", 0, 100);
    stage_advance(&stage, "data", 1, 160);
    stage_advance(&stage, "fit", 0, 200);
    cr_expect(isnan(stage_time_left(&stage, 205)));
    stage_advance(&stage, "fit", 0.25, 210);
    stage_advance(&stage, "fit", 0.24, 215);
    cr_expect_float_eq(stage_time_left(&stage, 215), 25, 1e-9);
    cr_expect(isnan(stage_time_left(&stage, 241)), "an estimate that has run out is withdrawn");
    stage_advance(&stage, "fit", 0, 250);
    stage_advance(&stage, "fit", 0.5, 252);
    cr_expect_float_eq(stage_time_left(&stage, 252), 2, 1e-9);
}

Test(progress, each_model_is_timed_by_its_own_runs) {
    const run_under_way running[] = {{0, 1, NAN}, {1, 40, NAN}};
    run_kind kinds[] = {{0, .unfinished = 10, 5, 10}, {1, .unfinished = 4, 1, 100}};
    forecast left = study_time_left(kinds, 2, running, 2);
    cr_expect(left.whole);
    cr_expect_float_eq(left.seconds, (9 * 2 + 1 + 3 * 100 + 60) / 2.0, 1e-9);

    kinds[1].unfinished = 1;
    cr_expect_float_eq(study_time_left(kinds, 2, running, 2).seconds, 60, 1e-9);

    kinds[1] = (run_kind){1, .unfinished = 4};
    left = study_time_left(kinds, 2, running, 2);
    cr_expect(!left.whole, "a quick model says nothing of another");
    cr_expect_float_eq(left.seconds, (9 * 2 + 1) / 2.0, 1e-9);

    kinds[1].model = 0;
    left = study_time_left(kinds, 2, running, 2);
    cr_expect(left.whole, "but it does of its own variants");
    cr_expect_float_eq(left.seconds, (9 * 2 + 1 + 3 * 2) / 2.0, 1e-9);
}

/* Runs the program on a terminal, and stops it once that shows `wanted`. */
static void expect_on_terminal(const char *wanted, const char *words) {
    const int terminal = posix_openpt(O_RDWR | O_NOCTTY);
    cr_assert(terminal >= 0 && unlockpt(terminal) == 0);
    const running_program run = start_program(
        (const char *[]){"sh", "-c", text("cd \"$1\"; TERM=xterm exec \"$2\" %s 2>\"$3\"", words),
                         "sh", scratch(""), build_path("elsewise"), ptsname(terminal), NULL});
    const char *shown = "";
    for (int reads = 0; reads < 600 && !strstr(shown, wanted); reads++) {
        char bytes[4096];
        const int ready = poll(&(struct pollfd){terminal, .events = POLLIN}, 1, 100);
        const ssize_t count = ready > 0 ? read(terminal, bytes, sizeof bytes) : 0;
        if (count < 0)
            break;
        shown = text("%s%.*s", shown, (int)count, bytes);
    }
    kill(run.pid, SIGTERM);
    finish_program(run);
    close(terminal);
    assert_contains(shown, wanted);
}

Test(progress, a_long_fit_and_long_helpers_give_their_time_left) {
    write_data(100, 1);
    write_study("models: {a: {use: mlp, with: {epochs: 200000, validation: 0}}}");
    expect_on_terminal("0 of 1 runs (a: fit, about ", "run study.yaml --out a");
    write_data(1000, 1);
    expect_on_terminal("0 of 1 runs (b: aipw, about ",
                       "run study.yaml --out b --jobs 1 --set 'models={b: linear}' --set "
                       "'aipw={folds: 20, outcome: linear, "
                       "propensity: {use: mlp, with: {epochs: 250, validation: 0}}}'");
}

Test(progress, reading_is_not_silent) {
    write_data(100, 1);
    cr_assert_eq(ELSEWISE("run", write_study("models: {a: linear}"), "--out", scratch("a")).status,
                 0);
    cr_assert_eq(mkfifo(scratch("slow.csv"), 0600), 0);
    expect_on_terminal(" s so far", "init slow.csv --treatment t --outcome y");
    expect_on_terminal(" s so far", "predict a slow.csv");
}
