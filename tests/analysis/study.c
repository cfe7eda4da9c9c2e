#include "study.h"

#include "base/json.h"

#include <dlfcn.h>
#include <elsewise/sdk/random.h>
#include <math.h>
#include <stdlib.h>

static int draw_arm(ew_random *random, const design *wanted, double leaning) {
    const double control = exp(wanted->control_odds - wanted->confounding * leaning);
    const int64_t others = wanted->arms ? wanted->arms - 1 : 1;
    const bool treated = ew_random_uniform(random) * (control + others) > control;
    return treated ? 1 + (int)ew_random_below(random, others) : 0;
}

const char *study_dataset(design wanted, const char *options) {
    static int made;
    const char *path = scratch(text("study%d.csv", made++));
    FILE *file = fopen(path, "w");
    cr_assert(file);
    ew_random random = ew_random_from(wanted.seed);
    fputs("t,y,x0,x1,x2,region\n", file);
    for (int64_t i = 0; i < wanted.rows; i++) {
        double x[3];
        for (int j = 0; j < 3; j++)
            x[j] = ew_random_normal(&random);
        const double bowl = x[0] * x[0] - 1, wave = sin(2 * x[1]);
        const int arm = draw_arm(&random, &wanted, tanh(bowl) + 0.7 * wave);
        const double y = bowl + wave + arm * (1 + wanted.slope * x[2]) + ew_random_normal(&random);
        fprintf(file, "%d,%.17g,%g,%g,%g,%s\n", arm,
                wanted.binary ? y > -2 : y * (wanted.unit ? wanted.unit : 1), x[0], x[1], x[2],
                (const char *[]){"north", "south", "west"}[i % 3]);
    }
    cr_assert(fclose(file) == 0);
    return text("dataset: {use: csv, with: {path: '%s', treatment: t, outcome: y, %s}}\n", path,
                options);
}

const char *run_study(design wanted, const char *options, const char *rest) {
    return run_pipeline(text("version: 1\n%s%s", study_dataset(wanted, options), rest));
}

const char *write_study(const char *header, int64_t rows, uint64_t seed, line_writer *write_line) {
    static int made;
    const char *path = scratch(text("own%d.csv", made++));
    FILE *file = fopen(path, "w");
    cr_assert(file);
    ew_random random = ew_random_from(seed);
    fprintf(file, "%s\n", header);
    for (int64_t row = 0; row < rows; row++)
        write_line(file, &random, row);
    cr_assert(fclose(file) == 0);
    return path;
}

const char *run_file(const char *path, const char *options, const char *rest) {
    return run_pipeline(text("version: 1\ndataset: {use: csv, with: {path: '%s', treatment: t, "
                             "outcome: y, %s}}\n%s",
                             path, options, rest));
}

ew_estimate estimate_in(const char *results, const char *treatment, const char *group,
                        const char *quantity) {
    return estimate_of_replicate(results, 1, treatment, group, quantity);
}

ew_estimate estimate_of_replicate(const char *results, int replicate, const char *treatment,
                                  const char *group, const char *quantity) {
    const char *start = text("\naipw,,%d,%s,%s,%s,", replicate, treatment, group, quantity);
    char *cell = strstr(read_file(text("%s/estimates.csv", results), NULL), start);
    ew_estimate found = {.value = NAN, NAN, NAN, NAN};
    double *const places[] = {&found.value, &found.standard_error, &found.low, &found.high};
    for (int64_t k = 0; cell && k < EW_COUNT(places); k++) {
        cell += k ? 1 : strlen(start);
        *places[k] = *cell == ',' || *cell == '\n' ? NAN : strtod(cell, &cell);
    }
    return found;
}

json_t *first_run(const char *results, const char *label) {
    json_t *manifest, *entry, *run = NULL;
    cr_assert(json_read(test_host(), text("%s/study.json", results), &manifest) == EW_OK);
    size_t i;
    json_array_foreach (member(manifest, "entries"), i, entry)
        if (!run && strcmp(json_text_at(entry, "model"), label) == 0)
            json_read(test_host(), text("%s/%s/1/run.json", results, json_text_at(entry, "folder")),
                      &run);
    cr_assert(run, "%s has no run", label);
    return run;
}

json_t *member(json_t *json, const char *path) {
    char *rest = text("%s", path);
    for (const char *key; (key = strsep(&rest, "/"));)
        json = json_is_array(json) ? json_array_get(json, strtoul(key, NULL, 10))
                                   : json_object_get(json, key);
    cr_assert(json, "there is no %s", path);
    return json;
}

double number(json_t *json, const char *path) {
    cr_assert(json_is_number(member(json, path)), "%s is no number", path);
    return json_number_value(member(json, path));
}

const char *report_of(const char *results) {
    const char *html = read_file(text("%s/report.html", results), NULL);
    cr_assert(!strstr(html, "nan") && !strstr(html, "inf,") && !strstr(html, "inf\""), "%s", html);
    return html;
}

void assert_in_order(const char *whole, const char *const *parts, int64_t count) {
    for (int64_t i = 0; i < count; i++) {
        assert_contains(whole, parts[i]);
        whole = strstr(whole, parts[i]);
    }
}

const ew_estimator *shipped_estimator(const char *name) {
    const ew_plugin *(*describe)(void);
    void *library = dlopen(build_path(text("plugins/%s.so", name)), RTLD_NOW);
    cr_assert(library, "%s", dlerror());
    *(void **)&describe = dlsym(library, "elsewise_plugin");
    return describe()->vtable;
}
