#include "study.h"

#include <time.h>

static int current_seed;

int chosen(ew_random *random, double pull) {
    return ew_random_uniform(random) < 1 / (1 + exp(-pull));
}

double trait_of(int group, int trait) {
    ew_random random = ew_random_from(ew_seed_part(ew_seed_part(current_seed, trait), group));
    return ew_random_normal(&random);
}

const char *day_of(double value, const char *format) {
    const time_t seconds = 1420070400 + 86400 * lround(700 * value);
    struct tm calendar;
    char spelt[64];
    cr_assert(strftime(spelt, sizeof spelt, format, gmtime_r(&seconds, &calendar)));
    return text("%s", spelt);
}

const char *write_study(const char *header, int rows, int seed, row_writer *write) {
    const char *path = scratch("study.csv");
    ew_random random = ew_random_from(seed);
    current_seed = seed;
    FILE *file = fopen(path, "w");
    cr_assert(file);
    fprintf(file, "%s\n", header);
    for (int row = 0; row < rows; row++) {
        person who = {row, .random = &random};
        who.a = ew_random_normal(&random);
        who.b = ew_random_normal(&random);
        who.t = chosen(&random, who.a);
        who.y = 2 * who.t + who.a + who.b / 2 + ew_random_normal(&random);
        fprintf(file, "%s\n", write(&who));
    }
    cr_assert_eq(fclose(file), 0);
    return path;
}

static trial run_dataset(const char *pipeline, int length) {
    static int count;
    trial tried = {pipeline, .results = scratch(text("results%d", count++)), .warnings = ""};
    const char *path = write_text(
        "study.yaml", text("%.*s\naipw: off\nmodels: {linear: linear}\n", length, pipeline));
    const outcome done = ELSEWISE("run", path, "--out", tried.results, "--jobs", "1");
    cr_assert_eq(done.status, 0, "%s\n%s", done.err, pipeline);
    tried.messages = done.err;
    for (const char *at = done.err; (at = strstr(at, "warning: ")); at++)
        tried.warnings = text("%s%.*s\n", tried.warnings, (int)strcspn(at, "\n"), at);
    tried.effect = table_value(text("%s/effects.csv", tried.results), "linear,*,*,*,model");
    return tried;
}

trial try_file(const char *path) {
    const outcome done = ELSEWISE("init", path, "--treatment", "t", "--outcome", "y");
    cr_assert_eq(done.status, 0, "%s", done.err);
    return run_dataset(done.out, (int)(strstr(done.out, "\nmodels:") - done.out));
}

trial try_options(const char *path, const char *options) {
    const char *pipeline =
        text("version: 1\ndataset: {use: csv, with: {path: '%s', treatment: t, outcome: y, %s}}",
             path, options);
    return run_dataset(pipeline, (int)strlen(pipeline));
}

estimated estimate(const trial *tried) {
    const int length = (int)(strstr(tried->pipeline, "\nmodels:") - tried->pipeline);
    const char *path = write_text("estimate.yaml", text("%.*s", length, tried->pipeline));
    const char *results = text("%s-estimate", tried->results),
               *table = text("%s/estimates.csv", results);
    const outcome done = ELSEWISE("run", path, "--out", results, "--jobs", "1");
    cr_assert_eq(done.status, 0, "%s", done.err);
    return (estimated){done.out, table_value(table, "aipw,*,*,*,all,effect"),
                       table_value(table, "aipw,*,*,*,all,effect,*")};
}

const char *init_refusal(const char *path) {
    const outcome done = ELSEWISE("init", path, "--treatment", "t", "--outcome", "y");
    cr_assert_eq(done.status, 2, "%s", done.out);
    return done.err;
}
