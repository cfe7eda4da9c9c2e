#ifndef TESTS_CORE_FIXTURES_H
#define TESTS_CORE_FIXTURES_H

#include "support/support.h"

/* Writes data.csv: x1, x2, t, y, mu0, mu1, with confounding and an effect of 1 + x1. */
const char *write_data(int rows, uint64_t seed);

/* Writes study.yaml on data.csv, without AIPW, followed by `rest`. */
const char *write_study(const char *rest);

/* `{use: ...faulty.so, with: {<options>}}` */
const char *faulty(const char *options);

/* The paths that match a pattern in scratch. */
const char **find_files(const char *pattern, size_t *count);
const char *only_file(const char *pattern);

char *read_scratch(const char *name);
int occurrences(const char *haystack, const char *needle);

#endif
