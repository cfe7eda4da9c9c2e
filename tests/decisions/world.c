#include "world.h"

#include <elsewise/sdk/random.h>
#include <math.h>
#include <stdlib.h>

/* Sets `hidden` so that the chance of treatment given x alone is still logistic. */
static int draw_arm(ew_random *random, const world *wanted, person who, bool *hidden) {
    const double odds = exp(0.5 * who.x), gamma = wanted->gamma ? wanted->gamma : 1;
    const double high = 1 / (1 + 1 / (odds * gamma)), low = 1 / (1 + gamma / odds);
    *hidden = ew_random_uniform(random) * (high - low) < odds / (1 + odds) - low && gamma > 1;
    const bool treated = ew_random_uniform(random) < (*hidden ? high : low);
    return treated ? 1 + (int)ew_random_below(random, wanted->arms ? wanted->arms - 1 : 1) : 0;
}

study make_study(world wanted) {
    static int count;
    const study made = {scratch(text("study%d.csv", count++)),
                        EW_NEW(test_host(), person, wanted.rows)};
    FILE *file = fopen(made.path, "w");
    cr_assert(file);
    ew_random random = ew_random_from(1);
    fprintf(file, "t,y,age,x,region%s\n", wanted.more ? ",w,c" : "");
    for (int64_t i = 0; i < wanted.rows; i++) {
        person *who = &made.people[i];
        who->age = 20 + (int)ew_random_below(&random, 50);
        who->x = 4 * ew_random_uniform(&random) - 2;
        who->region = (int)ew_random_below(&random, 3);
        bool hidden;
        const int arm = draw_arm(&random, &wanted, *who, &hidden);
        const double effect = arm ? wanted.effect(*who, arm) : 0;
        const double y = wanted.binary ? ew_random_uniform(&random) < 0.3 + 0.3 * hidden + effect
                                       : who->x + 1.5 * hidden + effect + ew_random_normal(&random);
        fprintf(file, "%d,%.9g,%s,%.9g,%s%s\n", arm, y,
                wanted.ages_missing && i % 10 == 0 ? "" : text("%d", who->age), who->x,
                (const char *[]){"north", "south", "west"}[who->region],
                wanted.more ? wanted.more(*who, i) : "");
    }
    cr_assert(fclose(file) == 0);
    return made;
}

const char *run_on(study made, const char *options, const char *rest) {
    return run_pipeline(text(
        "version: 1\ndataset: {use: csv, with: {path: '%s', treatment: t, outcome: y, %s}}\n%s",
        made.path, options, rest));
}

const char **cells_of(const char *csv, const char *heading) {
    int64_t lines = 0, column = 0;
    for (const char *end = csv; (end = strchr(end, '\n')); end++)
        lines++;
    const char **cells = EW_NEW(test_host(), const char *, lines + 1), *name;
    char *rest = text("%s", csv), *line = strsep(&rest, "\n");
    while ((name = strsep(&line, ",")) && strcmp(name, heading) != 0)
        column++;
    cr_assert(name, "there is no column %s", heading);
    for (int64_t i = 0; i + 1 < lines; i++) {
        line = strsep(&rest, "\n");
        for (int64_t j = 0; j <= column; j++)
            cells[i] = strsep(&line, ",");
    }
    return cells;
}

double *numbers_of(const char *csv, const char *heading) {
    const char **cells = cells_of(csv, heading);
    int64_t count = 0;
    while (cells[count])
        count++;
    double *numbers = EW_NEW(test_host(), double, count);
    for (int64_t i = 0; i < count; i++)
        numbers[i] = strtod(cells[i], NULL);
    return numbers;
}

const char *succeeded(outcome run) {
    cr_assert_eq(run.status, 0, "%s", run.err);
    return run.out;
}

void assert_refused(outcome run, const char *message) {
    cr_assert_eq(run.status, 2, "%s", run.err);
    assert_contains(run.err, message);
}
