#include "study.h"

#include <stdlib.h>

static int studies;

const char *write_applicants(const char *header, int rows, line_writer *write) {
    static int files;
    const char *path = scratch(text("applicants%d.csv", files++));
    FILE *file = fopen(path, "w");
    cr_assert(file);
    ew_random random = ew_random_from(27);
    fprintf(file, "%s\n", header);
    for (int i = 0; i < rows; i++) {
        applicant who = {i, round(1e4 * ew_random_uniform(&random)) / 100, .random = &random};
        who.trait = ew_random_normal(&random);
        who.noise = ew_random_normal(&random);
        fprintf(file, "%s\n", write(who));
    }
    cr_assert(fclose(file) == 0);
    return path;
}

const char *sharp_rule(applicant who) {
    const int t = who.score >= 50;
    return text("%g,%d,%g", who.score, t, 3 * sin(who.score / 15) + 2 * t + who.noise / 2);
}

outcome try_flags(const char *path, const char *flags) {
    const char *words[32] = {build_path("elsewise"), "init", path};
    char *rest = text("%s", flags);
    for (int k = 3; rest; k++)
        words[k] = strsep(&rest, " ");
    const outcome drafted = run_program(words);
    if (drafted.status != 0)
        return drafted;
    return ELSEWISE("run", write_text("study.yaml", drafted.out), "--jobs", "1", "--out",
                    scratch(text("results%d", ++studies)));
}

outcome run_flags(const char *path, const char *flags) {
    const outcome run = try_flags(path, flags);
    cr_assert_eq(run.status, 0, "%s", run.err);
    return run;
}

const char *result_file(const char *name) {
    return read_file(scratch(text("results%d/%s", studies, name)), NULL);
}

ew_estimate found_in(const char *group, const char *quantity) {
    char *table = text("%s", result_file("estimates.csv"));
    const char *start = text(",%s,%s,", group, quantity);
    assert_contains(table, start);
    char *rest = strstr(table, start) + strlen(start);
    ew_estimate line = {0};
    double *cells[] = {&line.value, &line.standard_error, &line.low, &line.high, &line.p_value};
    for (int c = 0; c < EW_COUNT(cells); c++) {
        const char *cell = strsep(&rest, ",\n");
        *cells[c] = *cell ? strtod(cell, NULL) : NAN;
    }
    return line;
}
