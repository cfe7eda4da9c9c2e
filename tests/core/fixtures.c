#include "fixtures.h"

#include <elsewise/sdk/random.h>
#include <glob.h>

const char *write_data(int rows, uint64_t seed) {
    const char *path = scratch("data.csv");
    FILE *file = fopen(path, "w");
    cr_assert(file);
    fputs("x1,x2,t,y,mu0,mu1\n", file);
    ew_random random = ew_random_from(seed);
    for (int i = 0; i < rows; i++) {
        const double x1 = ew_random_normal(&random), x2 = ew_random_normal(&random);
        const int t = x2 / 2 + ew_random_normal(&random) > 0;
        const double mu[] = {2 * x2, 2 * x2 + 1 + x1};
        fprintf(file, "%.5f,%.5f,%d,%.5f,%.5f,%.5f\n", x1, x2, t,
                mu[t] + ew_random_normal(&random) / 2, mu[0], mu[1]);
    }
    fclose(file);
    return path;
}

const char *write_study(const char *rest) {
    return write_text("study.yaml", text("version: 1\naipw: off\n"
                                         "dataset: {use: csv, with: {path: data.csv, treatment: t, "
                                         "outcome: y, truth: [mu0, mu1]}}\n%s\n",
                                         rest));
}

const char *faulty(const char *options) {
    return text("{use: '%s', with: {%s}}", build_path("tests/core/faulty.so"), options);
}

const char **find_files(const char *pattern, size_t *count) {
    glob_t found;
    glob(scratch(pattern), 0, NULL, &found);
    const char **paths = EW_NEW(test_host(), const char *, (int64_t)found.gl_pathc);
    for (*count = 0; *count < found.gl_pathc; ++*count)
        paths[*count] = text("%s", found.gl_pathv[*count]);
    globfree(&found);
    return paths;
}

const char *only_file(const char *pattern) {
    size_t count;
    const char **paths = find_files(pattern, &count);
    cr_assert_eq(count, 1, "%zu files match %s", count, pattern);
    return paths[0];
}

char *read_scratch(const char *name) {
    return read_file(scratch(name), NULL);
}

int occurrences(const char *haystack, const char *needle) {
    int count = 0;
    for (; (haystack = strstr(haystack, needle)); haystack++)
        count++;
    return count;
}
