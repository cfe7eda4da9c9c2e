#include "trial.h"

#include <stdlib.h>

enum { MOST_WORDS = 24 };

static int runs;

outcome try_words(const char *path, const char *const *words) {
    const char *line[MOST_WORDS] = {build_path("elsewise"), "init", path, "--experiment"};
    for (int k = 0; words[k]; k++)
        line[4 + k] = words[k];
    const outcome drafted = run_program(line);
    if (drafted.status != 0)
        return drafted;
    return ELSEWISE("run", write_text("study.yaml", drafted.out), "--out",
                    scratch(text("results%d", ++runs)));
}

outcome succeeded(outcome run) {
    cr_assert_eq(run.status, 0, "%s", run.err);
    return run;
}

const char *last_file(const char *name) {
    return read_file(scratch(text("results%d/%s", runs, name)), NULL);
}

estimate estimate_of(const char *line) {
    const char *table = last_file("estimates.csv"), *start = text("\nexperiment,,1,%s,", line);
    assert_contains(table, start);
    char *rest = strstr(table, start) + strlen(start);
    double cells[5];
    for (int c = 0; c < EW_COUNT(cells); c++) {
        const char *cell = strsep(&rest, ",\n");
        cells[c] = *cell ? strtod(cell, NULL) : NAN;
    }
    return (estimate){cells[0], cells[1], cells[2], cells[3], cells[4]};
}
