#include "study.h"

#include <elsewise/sdk/random.h>

static int studies;

const char *write_panel(world *draw, int units, int periods, double noise) {
    const char *path = scratch("panel.csv");
    FILE *file = fopen(path, "w");
    cr_assert(file);
    fputs("unit,year,day,first,t,y,x,w,pair\n", file);
    ew_random random = ew_random_from(1);
    for (int unit = 0; unit < units; unit++) {
        const double x = ew_random_normal(&random), level = ew_random_normal(&random);
        for (int period = 0; period < periods; period++) {
            cell row = {unit, period, .x = x, level + noise * ew_random_normal(&random), .w = 1};
            draw(&row);
            if (!row.is_absent)
                fprintf(file, "U%03d,%d,%d-%02d-01,%d,%d,%.6f,%.4f,%g,P%d\n", unit, 2000 + period,
                        2020 + period / 12, 1 + period % 12, row.first ? 2000 + row.first : 0,
                        is_on(&row), row.y, row.x, row.w, unit / 2);
        }
    }
    cr_assert(fclose(file) == 0);
    return path;
}

static const char *last_folder(void) {
    return scratch(text("results%d", studies));
}

outcome try_file(const char *path, const char *flags) {
    const char *words[40] = {build_path("elsewise"), "init", path};
    int count = 3;
    for (char *rest = text("%s", flags); rest;)
        words[count++] = strsep(&rest, " ");
    static const char *const SPARE[] = {"unit", "year", "day", "first", "t", "x", "w", "pair"};
    const bool is_simulated = strstr(path, "panel.csv") && !strstr(flags, "--covariates");
    for (int k = 0; is_simulated && k < EW_COUNT(SPARE); k++)
        if (!strstr(text("%s ", flags), text(" %s ", SPARE[k])))
            words[count++] = text("--exclude=%s", SPARE[k]);
    const outcome draft = run_program(words);
    studies++;
    return draft.status
               ? draft
               : ELSEWISE("run", write_text("study.yaml", draft.out), "--out", last_folder());
}

outcome analyse(const char *path, const char *flags) {
    const outcome run = try_file(path, flags);
    cr_assert_eq(run.status, 0, "%s", run.err);
    return run;
}

void assert_refused(const char *path, const char *flags, const char *cause) {
    const outcome run = try_file(path, flags);
    cr_assert_eq(run.status, 2, "%s: %s", cause, run.err);
    assert_contains(run.err, cause);
}

const char *last_file(const char *name) {
    return read_file(text("%s/%s", last_folder(), name), NULL);
}

estimate estimate_of(const char *group, const char *quantity) {
    const char *table = last_file("estimates.csv"), *key = text(",%s,%s,", group, quantity);
    assert_contains(table, key);
    char *rest = text("%s", strstr(table, key) + strlen(key));
    double cells[4];
    for (int c = 0; c < 4; c++) {
        const char *figure = strsep(&rest, ",\n");
        cells[c] = *figure ? strtod(figure, NULL) : NAN;
    }
    return (estimate){cells[0], cells[1], cells[2], cells[3]};
}
