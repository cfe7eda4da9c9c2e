#include "study.h"

#include <stdlib.h>

static int studies;

static const char *last_folder(void) {
    return scratch(text("results%d", studies));
}

const char *write_study(world *draw, int64_t rows) {
    static int made;
    const char *path = scratch(text("study%d.csv", made++));
    FILE *file = fopen(path, "w");
    cr_assert(file);
    ew_random random = ew_random_from(16);
    fputs("x,noise,rich,t,y,z,before,w,site\n", file);
    for (int64_t i = 0; i < rows; i++) {
        person row = {i, .rich = (double)(i % 2), .w = 1};
        row.x = ew_random_normal(&random);
        row.noise = ew_random_normal(&random);
        row.hidden = ew_random_normal(&random);
        draw(&random, &row);
        const double cells[] = {row.x, row.noise,  row.rich, row.t,   row.y,
                                row.z, row.before, row.w,    row.site};
        for (int64_t c = 0; c < EW_COUNT(cells); c++) {
            if (!isnan(cells[c]))
                fprintf(file, "%.7g", cells[c]);
            fputc(c + 1 < EW_COUNT(cells) ? ',' : '\n', file);
        }
    }
    cr_assert(fclose(file) == 0);
    return path;
}

outcome try_study(const char *path, const char *roles, const char *rest) {
    const char *yaml =
        text("version: 1\ndataset: {use: csv, with: {path: '%s', outcome: y, %s%s}}\n%s%s\n", path,
             roles, strstr(roles, "covariates") ? "" : ", covariates: [x, noise, rich]",
             strstr(rest, "aipw:") ? "" : "aipw: {outcome: linear, propensity: linear}\n", rest);
    studies++;
    return ELSEWISE("run", write_text("study.yaml", yaml), "--out", last_folder());
}

outcome analyse(const char *path, const char *roles, const char *rest) {
    const outcome run = try_study(path, roles, rest);
    cr_assert_eq(run.status, 0, "%s", run.err);
    return run;
}

void assert_refused(outcome run, const char *cause) {
    cr_assert_eq(run.status, 2, "%s: %s", cause, run.err);
    assert_contains(run.err, cause);
}

estimate estimate_of(const char *line) {
    char *table = read_file(text("%s/estimates.csv", last_folder()), NULL);
    assert_contains(table, text("\n%s,", line));
    char *rest = strstr(table, text("\n%s,", line)) + strlen(line) + 2;
    double cells[4];
    for (int c = 0; c < 4; c++) {
        const char *cell = strsep(&rest, ",\n");
        cells[c] = *cell ? strtod(cell, NULL) : NAN;
    }
    return (estimate){cells[0], cells[1], cells[2], cells[3]};
}

const char *last_report(void) {
    const char *html = read_file(text("%s/report.html", last_folder()), NULL);
    cr_assert(!strstr(html, "nan") && !strstr(html, "inf,") && !strstr(html, "inf\""), "%s", html);
    return html;
}

outcome run_published(const char *pipeline, const char *file, const char *change) {
    studies++;
    const outcome run = ELSEWISE(
        "run", source_path(text("pipelines/%s.yaml", pipeline)), "--out", last_folder(), "--set",
        text("dataset.with.path=%s", data_path(text("real/%s", file))), "--set", change);
    cr_assert_eq(run.status, 0, "%s", run.err);
    return run;
}
