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

/* It copies what it is sent, up to the first training row, to the file `heard`. */
static const ew_fit *fit_listener(const char *wishes, const ew_rows *rows) {
    const char *script = write_text(
        "listener.sh",
        "read -r _ _ features dummies _\n"
        "for _ in $(seq $((features + dummies))); do read -r _; done\n"
        "echo \"ready 1 point$1\"\n"
        "while IFS= read -r line; do printf '%s\\n' \"$line\" >>\"$2\"\n"
        "  case $line in fit*) break ;; esac; done\n"
        "for _ in 1 2 3; do read -r row; echo \"$row\" >>\"$2\"; done\n"
        "printf 'progress 0.5\\nnote half way\\nwarning not sure\\nprogress 1\\nstate 0\\n'\n"
        "read -r _\n");
    remove(scratch("heard"));
    return fit_model("process",
                     text("{command: [sh, '%s', '%s', '%s']}", script, wishes, scratch("heard")),
                     rows, 5);
}

Test(process, gives_a_program_what_it_asks_for_and_nothing_else) {
    const ew_feature features[] = {{"age", .kind = EW_FEATURE_NUMBER},
                                   {"home\ttown", "Ely", .kind = EW_FEATURE_LEVEL}};
    const ew_schema schema = {sizeof schema,
                              sizeof *features,
                              2,
                              features,
                              .treatment_count = 2,
                              .treatment_names = (const char *[]){"no", "yes"},
                              .treatment_column = "drug",
                              .outcome_column = "score"};
    ew_rows rows = {sizeof rows,
                    .schema = &schema,
                    .count = 3,
                    .covariates = (const float[]){41, 1, 57, 0, 33, 0},
                    .treatments = (const int32_t[]){0, 1, 1},
                    .outcomes = (const double[]){2.5, 4, 3},
                    .weights = (const double[]){0.5, 2, 0.5},
                    .clusters = (const int32_t[]){7, 7, 9}};
    fit_listener(" clusters columns weights", &rows);
    cr_assert_str_eq(read_file(scratch("heard"), NULL),
                     "columns 4\nnumber\tage\t\nlevel\thome town\tEly\ntreatment\tdrug\tyes\n"
                     "outcome\tscore\t\nfit 3 5 weights clusters\n"
                     "41,1,0,2.5,0.5,7\n57,0,1,4,2,7\n33,0,1,3,0.5,9\n");
    assert_contains(all_messages(), "half way\nnot sure\n");

    rows.weights = (const double[]){0.01, 2.98, 0.01};
    fit_listener("", &rows);
    cr_assert_str_eq(read_file(scratch("heard"), NULL), "fit 3 5\n57,0,1,4\n57,0,1,4\n57,0,1,4\n");
    assert_contains(all_messages(), "resampled");
}

static const char *sources_of(const char *script) {
    const ew_component *model =
        component("process", text("{command: [sh, '%s']}", scratch(script)));
    const ew_plugin_sources *sources = plugin_of(model)->extension(EW_PLUGIN_SOURCES);
    ew_texts paths;
    cr_assert_eq(sources->list(test_host(), settings_of(model), &paths), EW_OK);
    const char *all = "";
    for (int64_t i = 0; i < paths.count; i++)
        all = text("%s%s ", all, strstr(paths.items[i], "/code/") + strlen("/code/"));
    return all;
}

Test(process, finds_what_a_script_imports) {
    const char *const empty[] = {"unused.py",       "b.py",  "kit/__init__.py", "kit/last.py",
                                 "kit/deep/far.py", "more.R"};
    for (int64_t i = 0; i < EW_COUNT(empty); i++)
        write_text(text("code/%s", empty[i]), "");
    write_text("code/main.py", "import os, a as alias  # import unused\nunused = 1\n"
                               "def late():\n    from kit import (\n        first,\n    )\n");
    write_text("code/a.py", "from b import *\nimport main\n");
    write_text("code/kit/first.py", "from .last import x; import kit.deep.far\n");
    cr_assert_str_eq(sources_of("code/main.py"),
                     "main.py a.py kit/__init__.py kit/first.py b.py kit/last.py kit/deep/far.py ");
    write_text("code/main.R", "source(file.path(here, 'more.R'))\n");
    cr_assert_str_eq(sources_of("code/main.R"), "main.R more.R ");
}

Test(process, refits_after_an_edit_to_a_module_that_its_script_imports) {
    write_text("model.py", "import helper\n");
    const char *model = text("{use: process, with: {command: [sh, '%s', model.py]}}",
                             source_path("tests/kit/program.sh"));
    write_text("helper.py", "rate = 1\n");
    cr_assert_eq(run_study(model, 50).status, 0);
    assert_contains(run_study(model, 50).err, "finished already");
    write_text("helper.py", "rate = 20\n");
    assert_contains(run_study(model, 50).err, "fitting again");
}

Test(process, leaves_the_users_thread_count_to_its_program) {
    setenv("OMP_NUM_THREADS", "3", 1);
    const char *script =
        write_text("threads.sh", "echo \"$OMP_NUM_THREADS threads\" >&2; exit 1\n");
    assert_contains(run_study(text("{use: process, with: {command: [sh, '%s']}}", script), 50).err,
                    "3 threads");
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

static const char *first_run_record(void) {
    return run_program((const char *const[]){"sh", "-c", "cat \"$0\"/runs/*/1/run.json",
                                             scratch("results"), NULL})
        .out;
}

static void require_dbarts(void) {
    require("Rscript -e 'quit(status = !nzchar(system.file(package = \"dbarts\")))'",
            "R with dbarts");
}

Test(process, runs_the_r_example) {
    require("Rscript -e 1", "R");
    const char *model =
        text("{use: process, with: {command: [Rscript, '%s']}, sampler: {use: point}}",
             source_path("examples/process/ridge.R"));
    const outcome ran = run_study(model, 420);
    cr_assert_eq(ran.status, 0, "%s", ran.err);
    assert_saved_model_gives(8.67, 3, 0.1);
}

Test(dbarts, says_what_to_install_without_r) {
    const outcome ran = run_study("{use: dbarts, with: {rscript: no-such-Rscript}}", 50);
    cr_assert_eq(ran.status, 2);
    assert_contains(ran.err, "r-dbarts");
}

Test(dbarts, says_what_to_install_without_the_package) {
    require_dbarts();
    const char *profile = write_text("profile.R", "system.file <- function(...) ''\n");
    setenv("R_PROFILE", profile, 1);
    const outcome ran = run_study("{use: dbarts}", 50);
    cr_assert_eq(ran.status, 2, "%s", ran.err);
    assert_contains(ran.err, "install.packages(\"dbarts\")");
}

Test(dbarts, fits_saves_and_predicts_and_leaves_no_files) {
    require_dbarts();
    const char *temporary = scratch("temporary");
    cr_assert_eq(mkdir(temporary, 0700), 0);
    setenv("TMPDIR", temporary, 1);
    setenv("R_PROFILE_USER", write_text("profile.R", "cat('Welcome back\\n')\n"), 1);
    const outcome ran =
        run_study("{use: dbarts, with: {trees: 20, kept: 50, chains: 2, thin: 2}}", 300);
    cr_assert_eq(ran.status, 0, "%s", ran.err);
    assert_saved_model_gives(9, 3, 0.1);
    assert_contains(first_run_record(), "fitted by dbarts 0.");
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
