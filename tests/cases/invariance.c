/* Neither the names of the columns, nor their units, nor their order bears on an estimate. */
#include "traps.h"
#include "trial.h"

#include <stdlib.h>

enum { MOST_COLUMNS = 8 };

static const char *numbered_families(person *who) {
    const double home = trait_of(who->row / 3, 0);
    const int t = chosen(who, home);
    return text("%d,%d,%.2f,%d,%.3f", who->row + 1, 500 + who->row / 3, who->b, t,
                home + t + who->a);
}

static const char *numbered_stores(person *who) {
    const int store = one_of(who, 30), t = chosen(who, trait_of(store, 0));
    return text("%d,%.2f,%d,%.3f", store + 1, who->b, t, 2 * trait_of(store, 0) + t + who->a);
}

static const trap families = {"n,family,b,t,y", 900, .write = numbered_families};
static const trap stores = {"store,b,t,y", 900, .write = numbered_stores};
static const trap *const kinds[] = {&plan_price,  &salary_before, &student_num,
                                    &siblings,    &families,      &night_shift,
                                    &missing_lab, &survey_weight, &stores};

/* Whether or not a question withholds it. */
static interval effect_in(const char *path) {
    const trial tried = try_settings(path, "");
    return isnan(tried.withheld.value) ? tried.effect : tried.withheld;
}

static double figure_for(const char *path) {
    return effect_in(path).value;
}

static int read_header(const trap *kind, const char **names) {
    int count = 1;
    for (const char *at = kind->header; *at; at++)
        count += *at == ',';
    split_line(text("%s\n", kind->header), names, count);
    return count;
}

static bool is_covariate(const char *name) {
    return strcmp(name, "t") != 0 && strcmp(name, "y") != 0;
}

Test(invariance, renaming_the_columns_changes_no_estimate) {
    static const char *const loaded[] = {"id",      "weight", "death",    "count",
                                         "status",  "year",   "hospital", "time",
                                         "user_id", "after",  "zz",       "subclass"};
    ew_random random = ew_random_from(1);
    for (int k = 0; k < EW_COUNT(kinds); k++) {
        const char *names[MOST_COLUMNS];
        const int count = read_header(kinds[k], names);
        const double expected = figure_for(write_trap(kinds[k], k));
        for (int draw = 0; draw < 2; draw++) {
            const int64_t first = ew_random_below(&random, EW_COUNT(loaded));
            const char *header = "";
            for (int j = 0; j < count; j++)
                header = text("%s%s%s", header, j ? "," : "",
                              is_covariate(names[j]) ? loaded[(first + 5L * j) % EW_COUNT(loaded)]
                                                     : names[j]);
            const double found =
                figure_for(write_study(header, kinds[k]->rows, k, kinds[k]->write));
            cr_expect_eq(found, expected, "%s: %.9g, not %.9g", header, found, expected);
        }
    }
}

/* The file again, with one column's numbers times `factor`, and perhaps in reverse. */
static const char *rewrite(const char *path, int count, int column, double factor, bool reversed) {
    const char *other = scratch("other.csv"), *cells[MOST_COLUMNS];
    FILE *file = fopen(other, "w");
    cr_assert(file);
    for (const char *line = read_file(path, NULL); *line;) {
        line = split_line(line, cells, count);
        char *end;
        const double number = strtod(cells[column], &end);
        cells[column] = *cells[column] && !*end ? text("%.12g", factor * number) : cells[column];
        for (int j = 0; j < count; j++)
            fprintf(file, "%s%c", cells[reversed ? count - 1 - j : j], j + 1 < count ? ',' : '\n');
    }
    cr_assert_eq(fclose(file), 0);
    return other;
}

/* Features are floats, which other units round differently. That may move a tree's split, and the
 * estimate by a fiftieth of a standard error. */
Test(invariance, nor_does_rescaling_one) {
    ew_random random = ew_random_from(2);
    for (int k = 0; k < EW_COUNT(kinds); k++) {
        const char *names[MOST_COLUMNS], *path = write_trap(kinds[k], k);
        const int count = read_header(kinds[k], names);
        const interval expected = effect_in(path);
        for (int j = 0; j < count; j++) {
            const double factor =
                (double[]){0.001, 0.3937, 2.54, 99, 1000}[ew_random_below(&random, 5)];
            if (strcmp(names[j], "t") == 0)
                continue;
            const double found = figure_for(rewrite(path, count, j, factor, false)) /
                                 (is_covariate(names[j]) ? 1 : factor);
            cr_expect_float_eq(found, expected.value, (expected.high - expected.low) / 200,
                               "%s of %s times %g: %.9g, not %.9g", names[j], kinds[k]->header,
                               factor, found, expected.value);
        }
    }
}

Test(invariance, nor_does_their_order) {
    const char *path = write_trap(&missing_lab, 0);
    const double forward = figure_for(path), backward = figure_for(rewrite(path, 5, 0, 1, true));
    cr_assert_float_eq(forward, backward, 1e-4, "%.9g and %.9g", forward, backward);
}
