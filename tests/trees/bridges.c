/* `process` and `dbarts`, as a user runs them. */
#include "world.h"

#include <math.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

/* The outcome is 7 + 2 [x > 0] + 3 t, and the first row's is 7. */
static const char *study(const char *model, int rows) {
    FILE *file = fopen(scratch("study.csv"), "w");
    fputs("x,t,y\n", file);
    for (int i = 0; i < rows; i++)
        fprintf(file, "%d,%d,%d\n", i % 21 - 10, i % 2, 7 + 2 * (i % 21 > 10) + 3 * (i % 2));
    fclose(file);
    return write_text(
        "study.yaml",
        text("version: 1\naipw: off\nmodels: {mine: %s}\ndataset:\n  use: csv\n  with: "
             "{path: study.csv, treatment: t, outcome: y, test_fraction: 0}\n",
             model));
}

static outcome run_study(const char *model, int rows) {
    return ELSEWISE("run", study(model, rows), "--out", scratch("results"), "--jobs", "2");
}

static const char *faulty(const char *fault, double timeout) {
    return text("{use: process, with: {command: [sh, '%s', '%s', '%s'], timeout: %g}}",
                source_path("tests/trees/program.sh"), fault, scratch("ids"), timeout);
}

static int is_running(long pid) {
    char state = 'Z';
    FILE *file = fopen(text("/proc/%ld/stat", pid), "r");
    if (file && fscanf(file, "%*s %*s %c", &state) != 1)
        state = 'Z';
    if (file)
        fclose(file);
    return state != 'Z';
}

/* Gives the number of processes that the test's program noted. */
static int assert_all_ended(void) {
    int count = 0;
    char *next = read_file(scratch("ids"), NULL);
    for (long pid; (pid = strtol(next, &next, 10)) > 0; count++) {
        for (int wait = 0; wait < 500 && is_running(pid); wait++)
            usleep(10000);
        cr_assert_not(is_running(pid), "process %ld was left running", pid);
    }
    return count;
}

/* Predicts from the saved model at x = 5, and checks the control's mean and the effect. */
static void assert_saved_model_gives(double control, double effect, double tolerance) {
    const outcome predicted =
        ELSEWISE("predict", scratch("results"), write_text("new.csv", "x\n5\n"));
    cr_assert_eq(predicted.status, 0, "%s", predicted.err);
    char *next = strstr(predicted.out, "\n1,1,");
    cr_assert(next, "%s", predicted.out);
    const double without = strtod(next + 5, &next), with = strtod(next + 1, NULL);
    cr_assert_float_eq(without, control, tolerance, "%s", predicted.out);
    cr_assert_float_eq(with, control + effect, tolerance, "%s", predicted.out);
}

Test(process, fits_saves_and_predicts_with_one_child_each) {
    const outcome ran = run_study(faulty("none", 60), 600);
    cr_assert_eq(ran.status, 0, "%s", ran.err);
    assert_contains(ran.err, "gives point estimates");
    cr_assert_eq(assert_all_ended(), 1);
    cr_assert_str_eq(read_file(scratch("ids.names"), NULL), "x\nt=1\n");
    assert_saved_model_gives(7, 1, 0);
    cr_assert_eq(assert_all_ended(), 2);
}

static void assert_fault_says(const char *fault, double timeout, const char *ours,
                              const char *its) {
    const outcome ran = run_study(faulty(fault, timeout), 20000); /* more than a pipe holds */
    cr_assert_eq(ran.status, 1, "%s: %s", fault, ran.err);
    assert_contains(ran.err, ours);
    assert_contains(ran.err, its);
    assert_all_ended();
}

Test(process, shows_why_a_program_ended) {
    assert_fault_says("exit", 60, "exited with status 3", "no convergence");
    assert_fault_says("crash", 60, "signal 9", "working on fit");
    assert_fault_says("short", 60, "exited with status 0", "working on fit");
}

Test(process, rejects_malformed_replies) {
    assert_fault_says("version", 60, "malformed", "ready 2 point");
    assert_fault_says("chatter", 60, "but got 'epoch 1'", "working on fit");
    assert_fault_says("flood", 60, "malformed", "working on fit");
    assert_fault_says("nan", 60, "but got 'nan,1'", "working on predict");
    assert_fault_says("narrow", 60, "and a standard deviation", "working on predict");
}

Test(process, times_out_and_ends_the_programs_children) {
    assert_fault_says("hang", 2, "timed out after 2 seconds", "working on fit");
    cr_assert_eq(assert_all_ended(), 2);
}

Test(process, ends_with_an_elsewise_that_is_killed, .timeout = 120) {
    const char *script =
        "\"$0\" run \"$1\" --out \"$2\" & "
        "until grep -qs . \"$3\" && [ $(wc -l <\"$3\") = 2 ]; do sleep 0.05; done; "
        "kill -KILL $!";
    run_program((const char *const[]){"sh", "-c", script, build_path("elsewise"),
                                      study(faulty("hang", 60), 50), scratch("results"),
                                      scratch("ids"), NULL});
    cr_assert_eq(assert_all_ended(), 2);
}

Test(process, never_hands_words_to_a_shell) {
    const char *line = text("true; touch %s", scratch("touched"));
    const outcome ran = run_study(text("{use: process, with: {command: '%s'}}", line), 50);
    cr_assert_eq(ran.status, 2);
    assert_contains(ran.err, "each argument apart");
    cr_assert_eq(run_study(faulty(line, 60), 50).status, 0);
    cr_assert_neq(access(scratch("touched"), F_OK), 0);
}

static void require(const char *check, const char *what) {
    if (run_program((const char *const[]){"sh", "-c", check, NULL}).status == 0)
        return;
    const char *ci = getenv("CI");
    cr_assert(!ci || strcmp(ci, "true") != 0, "CI must install %s", what);
    cr_skip_test("%s is not installed", what);
}

Test(process, runs_the_scikit_learn_example) {
    require("/usr/bin/python3 -c 'import importlib.util as u; exit(not u.find_spec(\"sklearn\"))'",
            "python3-sklearn");
    const outcome ran = run_study(text("{use: process, with: {command: [/usr/bin/python3, '%s']}}",
                                       source_path("examples/process/forest.py")),
                                  300);
    cr_assert_eq(ran.status, 0, "%s", ran.err);
    assert_saved_model_gives(9, 3, 0.1);
}

static void require_dbarts(void) {
    require("Rscript -e 'quit(status = !nzchar(system.file(package = \"dbarts\")))'",
            "R with dbarts");
}

Test(dbarts, says_what_to_install_without_r) {
    const outcome ran = run_study("{use: dbarts, with: {rscript: no-such-Rscript}}", 50);
    cr_assert_eq(ran.status, 2);
    assert_contains(ran.err, "r-dbarts");
}

Test(dbarts, says_what_to_install_without_the_package) {
    require_dbarts();
    const char *profile = write_text("profile.R", "system.file <- function(...) ''\n");
    setenv("R_PROFILE_USER", profile, 1);
    const outcome ran = run_study("{use: dbarts}", 50);
    cr_assert_eq(ran.status, 2, "%s", ran.err);
    assert_contains(ran.err, "install.packages(\"dbarts\")");
}

Test(dbarts, fits_saves_and_predicts_and_leaves_no_files) {
    require_dbarts();
    const char *temporary = scratch("temporary");
    cr_assert_eq(mkdir(temporary, 0700), 0);
    setenv("TMPDIR", temporary, 1);
    const outcome ran =
        run_study("{use: dbarts, with: {trees: 20, kept: 50, chains: 2, thin: 2}}", 300);
    cr_assert_eq(ran.status, 0, "%s", ran.err);
    assert_saved_model_gives(9, 3, 0.1);
    cr_assert_eq(rmdir(temporary), 0, "files were left in it");
}

static double rising_risk(const float *x, const int32_t *arm) {
    return erfc(-(x[0] + 0.5 * *arm)) / 2;
}

Test(dbarts, agrees_with_bart_on_a_probit) {
    require_dbarts();
    const ew_rows *rows = simulate((world){200, 2, 3, .binary = 1, .mean = rising_risk});
    const double *ours = predict_arms(fit_model("bart", "{trees: 50}", rows, 1), rows, 1);
    const double *theirs = predict_arms(fit_model("dbarts", "{trees: 50}", rows, 1), rows, 1);
    double distance = 0;
    for (int64_t i = 0; i < 3 * rows->count; i++)
        distance += fabs(ours[i] - theirs[i]) / (3 * rows->count);
    cr_assert_lt(distance, 0.02, "%g", distance);
}
