/* Studies of bundles, from the flags' effects to `predict --best`. */
#include "world.h"

#include <elsewise/sdk/random.h>
#include <math.h>
#include <stdlib.h>

enum { ROWS = 2000, FLAGS = 5 };

/* Of the flags a to e. Nobody had both d and e. */
static double lift(int flag, double x) {
    return (const double[]){1 + x, 1 - x, -1, 0.5 + 0.4 * x, 0.6}[flag];
}

static double xs[ROWS];

static const char *write_people(void) {
    FILE *file = fopen(scratch("people.csv"), "w");
    cr_assert(file);
    ew_random random = ew_random_from(2);
    fputs("x,region,price,a,b,c,d,e,y\n", file);
    for (int i = 0; i < ROWS; i++) {
        double y = xs[i] = 4 * ew_random_uniform(&random) - 2;
        fprintf(file, "%.9g,%s,%d", xs[i], (const char *[]){"north", "south", "west"}[i % 3],
                i % 2 * 9);
        for (int k = 0, last = 0; k < FLAGS; k++) {
            last = ew_random_uniform(&random) < 0.4 + 0.05 * xs[i] && !(k == 4 && last);
            y += last * lift(k, xs[i]);
            fprintf(file, ",%d", last);
        }
        fprintf(file, ",%.9g\n", y + 0.5 * ew_random_normal(&random));
    }
    cr_assert(fclose(file) == 0);
    return scratch("people.csv");
}

static const char *pipeline_with(const char *options, const char *rest) {
    return text("version: 1\ndataset: {use: csv, with: {path: people.csv, treatment: [a, b, c, d, "
                "e], outcome: y, exclude: [price], %s}}\n%s",
                options, rest);
}

#define MODEL "models: {m: linear}\n"
#define POLICIES "policies: {decision: decision, epistemic: epistemic, novelty: novelty}\n"
#define BEST(...) ELSEWISE("predict", results, people, "--best", __VA_ARGS__)

static int has(const char *bundle, int flag) {
    return strcmp(bundle, "none") != 0 && strcmp(bundle, "withheld") != 0 &&
           strchr(bundle, 'a' + flag);
}

static int64_t count_of(const char *lines, const char *advice) {
    int64_t count = 0;
    for (const char **cell = cells_of(lines, "recommendation"); *cell; cell++)
        count += strcmp(*cell, advice) == 0;
    return count;
}

Test(best, nearly_matches_an_oracle_either_way) {
    static const double costs[FLAGS] = {0.2, 0.9, 0.2, 0.2, 0.2};
    const char *people = write_people();
    for (int sign = 1; sign >= -1; sign -= 2) {
        const char *results = run_pipeline(pipeline_with(sign > 0 ? "" : "better: lower", MODEL));
        const char *lines = succeeded(BEST("--most=2", "--cost=0.2", "--cost=b=0.9"));
        const char **advice = cells_of(lines, "recommendation"),
                   **shown = cells_of(lines, "treatment");
        const double *effect = numbers_of(lines, "effect"), *low = numbers_of(lines, "effect_low"),
                     *high = numbers_of(lines, "effect_high");
        double regret = 0;
        for (int i = 0; i < ROWS; i++) {
            double first = 0, second = 0, truth = 0, size = 0;
            for (int k = 0; k < FLAGS; k++) {
                const double net = sign * lift(k, xs[i]) - costs[k];
                second = fmax(second, fmin(first, net));
                first = fmax(first, net);
                regret -= has(advice[i], k) * net;
                truth += has(advice[i], k) * lift(k, xs[i]);
                size += has(advice[i], k);
            }
            regret += first + second;
            cr_assert(size <= 2 && fabs(effect[i] - truth) < 0.4 && !strcmp(advice[i], shown[i]));
            cr_assert(low[i] < effect[i] && effect[i] < high[i] && high[i] - low[i] < 0.8);
        }
        cr_assert(!advice[ROWS] && regret / ROWS < 0.01, "%g", regret / ROWS);
    }
}

Test(best, gives_a_row_one_answer_whatever_the_file_and_the_threads) {
    const char *people = write_people(), *all = read_file(people, NULL);
    const char *results = run_pipeline(pipeline_with(
        "", "models: {m: {use: mlp, with: {epochs: 2, width: 8}, sampler: {use: ensemble, with: "
            "{members: 2, draws: 10}}}}\n" POLICIES));
#define ASKED "--cost=0.1", "--policy=decision", "--reject-rate=0.5"
    const char *lines = succeeded(BEST(ASKED, "--jobs=1"));
    cr_assert_str_eq(lines, succeeded(BEST(ASKED, "--jobs=3")));
    const char *last = (char *)memrchr(all, '\n', strlen(all) - 1) + 1;
    people = write_text("one.csv", text("x,region,price,a,b,c,d,e,y\n%s", last));
    const char *alone = succeeded(BEST(ASKED));
    cr_assert_str_eq(strchr(strchr(alone, '\n'), ','), strchr(strstr(lines, "\n2000,"), ','));
}

Test(best, keeps_to_candidates_and_budgets) {
    const char *people = write_people(), *results = run_pipeline(pipeline_with("", MODEL));
    const char *menu = write_text("menu.csv", "e,d,c,b,a\n0,0,1,0,1\n0,0,1,1,0\n1,0,0,1,1\n");
    const char *lines = succeeded(BEST("--treatments", menu, "--most=2", "--cost=0.25"));
    cr_assert_eq(count_of(lines, "a+c") + count_of(lines, "b+c") + count_of(lines, "none"), ROWS);
    cr_assert(labs(count_of(lines, "none") - ROWS / 4) < 80);
    assert_refused(BEST("--treatments", menu, "--most=1"), "has no bundle of 1 to 1 flags");

    lines = succeeded(BEST("--budget=0.1"));
    cr_assert_eq(count_of(lines, "none"), 1800);
    cr_assert_eq(count_of(succeeded(BEST("--cost-column=price")), "none"), ROWS / 2);

    /* So little money goes to single flags, where they do the most. */
    lines = succeeded(BEST("--cost=2", "--worth=10", "--spend=400"));
    const char **advice = cells_of(lines, "recommendation");
    cr_assert_eq(count_of(lines, "a") + count_of(lines, "b"), 200);
    cr_assert_eq(count_of(lines, "none"), 1800);
    for (int i = 0; i < ROWS; i++)
        cr_assert(!strcmp(advice[i], "none") || fabs(xs[i]) > 1.5);
}

Test(best, is_withheld_at_the_rate_asked_whatever_the_costs) {
    const char *people = write_people();
    const char *results = run_pipeline(pipeline_with("test_fraction: 0", MODEL POLICIES));
    static const char *const limits[] = {"--most=1", "--most=3", "--cost=1"};
    for (int k = 0; k < 2 * EW_COUNT(limits); k++) {
        const char *lines = succeeded(
            BEST(limits[k / 2], "--policy", k % 2 ? "epistemic" : "decision", "--reject-rate=0.2"));
        cr_expect(labs(count_of(lines, "withheld") - ROWS / 5) < 100, "%d: %ld", k,
                  count_of(lines, "withheld"));
    }
    /* At this cost, the choice between a and b is close near x = 0.5. */
    const char **advice =
        cells_of(succeeded(BEST("--most=1", "--cost=a=1", "--cost=d=9", "--cost=e=9",
                                "--policy=decision", "--reject-rate=0.03")),
                 "recommendation");
    for (int i = 0; i < ROWS; i++)
        cr_assert(strcmp(advice[i], "withheld") != 0 || fabs(xs[i] - 0.5) < 0.2, "%g", xs[i]);
}

Test(best, tells_of_bundles_that_nobody_had) {
    const char *people = write_people();
    const char *results = run_pipeline(pipeline_with("", MODEL POLICIES));
    const outcome plain = BEST("--cost=0.1");
    assert_contains(plain.err, "fewer than five training rows had both d and e");
    const outcome guarded = BEST("--cost=0.1", "--policy=novelty", "--reject-rate=0.01");
    const char **advice = cells_of(succeeded(guarded), "recommendation");
    const char **best = cells_of(plain.out, "recommendation");
    int64_t others = 0;
    for (int i = 0; i < ROWS; i++) {
        const bool withheld = strcmp(advice[i], "withheld") == 0;
        cr_assert(withheld || !(has(best[i], 3) && has(best[i], 4)));
        others += withheld && !(has(best[i], 3) && has(best[i], 4));
    }
    cr_assert(others < 40 && !strstr(guarded.err, "warning"));
    assert_contains(guarded.out, "withheld,few training rows had both d and e");
    cr_assert(!strstr(BEST("--cost=0.1", "--cost=e=9").err, "warning"));
}

Test(best, refuses_what_it_cannot_do) {
    const char *people = write_people(), *results = run_pipeline(pipeline_with("", MODEL));
    assert_refused(BEST("--cost=f=1"),
                   "--cost names 'f', which is no flag; the flags are 'a', 'b'");
    assert_refused(BEST("--most=0"), "--most");
    assert_refused(ELSEWISE("predict", results, people, "--most=2"), "give both");
    results = source_path("tests/v1/results/arms");
    assert_refused(BEST("--model=auto"), "--best is for bundles");
}

Test(best, serves_the_models_of_earlier_releases) {
    static const char *const models[] = {"fohl", "mixed",        "paper", "cevae",
                                         "dscm", "deconfounder", "vcp"};
    const char *results = source_path("tests/v1/results/bundles"),
               *people = source_path("tests/v1/bundles-rows.csv");
    for (int k = 0; k < EW_COUNT(models); k++) {
        const outcome run = BEST("--factual", "--model", models[k]);
        const double *effect = numbers_of(succeeded(run), "effect");
        const double *own = numbers_of(
            succeeded(ELSEWISE("predict", results, people, "--factual", "--model", models[k])),
            "effect");
        cr_assert(effect[0] >= fmax(own[0], 0) - 1e-6, "%s", models[k]);
        assert_contains(run.err, "earlier release");
    }
    results = source_path("tests/v2/results/bundles");
    people = source_path("tests/v2/bundles-rows.csv");
    succeeded(BEST("--most=2"));
}

static double flag_effect(const char *results, const char *model, int flag, const char *cells) {
    return table_value(text("%s/estimates.csv", results),
                       text("flags,model=%s,1,%c,all,flag_effect%s", model, 'a' + flag, cells));
}

Test(flags, are_the_answer_and_each_models_estimates) {
    write_people();
    const char *results = run_pipeline(pipeline_with("", "models: {c: constant, m: linear}"));
    for (int k = 0; k < 2 * FLAGS; k++) {
        const char *model = k % 2 ? "c" : "m";
        const double truth = lift(k / 2, 0), value = flag_effect(results, model, k / 2, "");
        const double error = flag_effect(results, model, k / 2, ",*");
        cr_assert(fabs(value - truth) < 3.5 * error && error < 0.1, "%g, %g", value, error);
        cr_assert(flag_effect(results, model, k / 2, ",*,*") < value - 1.9 * error);
        cr_assert(flag_effect(results, model, k / 2, ",*,*,*,*") < 1e-6);
    }
    static const char lead[] = "Of the 5 flags, 4 raise y on average, and 1 lowers it.";
    const char *said = succeeded(ELSEWISE("report", results));
    assert_contains(said, lead);
    assert_contains(said, "By the model 'm', the highest effect is that of");
    assert_contains(said, "Average effect of each flag");
    assert_contains(read_file(text("%s/report.html", results), NULL), lead);
}

Test(flags, are_withheld_while_a_question_is_open) {
    write_people();
    const char *results = run_pipeline(pipeline_with("unconfirmed: [x]", MODEL));
    const char *lines = read_file(text("%s/estimates.csv", results), NULL);
    assert_contains(lines, "flags,model=m,1,a,all,flag_effect,,,,,\n");
    assert_contains(lines, "flags,model=m,1,a,all,withheld_flag_effect,");
    cr_assert(!strstr(succeeded(ELSEWISE("report", results)), "Of the 5 flags"));
}

Test(truth_file, scores_an_exported_world_as_its_dataset_does) {
    const char *pipeline = write_text(
        "world.yaml", "version: 1\ndataset: {use: synthetic, with: {rows: 300, treatments: 3}}\n"
                      "models: {m: {use: linear, sampler: point}}");
    succeeded(ELSEWISE("export", pipeline, "--out", scratch("data")));
    succeeded(ELSEWISE("run", pipeline, "--out", scratch("direct")));
#define FROM_FILES                                                                                 \
    "version: 1\nmodels: {m: {use: linear, sampler: point}}\ndataset: {use: csv, with: {path: "    \
    "data/train.csv, treatment: [t1, t2, t3], outcome: y, guess: off, test_fraction: %g, "         \
    "truth_file: %s}}"
    const char *line = "m,*,*,within,none,*,sqrt_pehe";
    const double direct = metric(scratch("direct"), line);
    cr_assert_float_eq(metric(run_pipeline(text(FROM_FILES, 0.0, "data/train_what_if.csv")), line),
                       direct, 0.01 * direct);
    cr_assert_float_eq(metric(run_pipeline(text(FROM_FILES, 0.3, "data/train_what_if.csv")),
                              "m,*,*,out,none,*,sqrt_pehe"),
                       direct, 0.3 * direct);
    write_text("short.csv", "t1,t2,t3,mu_control,mu\n0,1,0,0,1\n");
    assert_refused(ELSEWISE("run", write_text("bad.yaml", text(FROM_FILES, 0.0, "short.csv")),
                            "--out", scratch("bad")),
                   "`truth_file` has 1 rows and the table has 300");
}

Test(truth_file, has_a_row_for_each_line_of_counts) {
    write_text("counted.csv",
               "x,a,b,y,n\n1,0,0,1,20\n2,0,1,2,20\n1,1,0,3,20\n2,1,1,5,20\n1,1,1,4,0\n");
    const char *pipeline =
        write_text("counted.yaml",
                   "version: 1\nmodels: {m: linear}\ndataset: {use: csv, with: {path: counted.csv, "
                   "treatment: [a, b], outcome: y, counts: n, truth_file: truth.csv}}");
    const char *five = "a,b,mu_control,mu\n0,1,0,1\n0,1,0,1\n1,0,0,2\n1,1,0,3\n1,1,0,3\n";
    write_text("truth.csv", five);
    succeeded(ELSEWISE("run", pipeline, "--out", scratch("counted"), "--dry-run"));
    write_text("truth.csv", text("%s1,1,0,3\n", five));
    assert_refused(ELSEWISE("run", pipeline, "--out", scratch("counted"), "--dry-run"),
                   "`truth_file` has 6 rows and the table has 5");
}
