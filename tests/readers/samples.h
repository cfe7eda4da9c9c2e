/* Small files for the readers' tests. */
#ifndef TESTS_READERS_SAMPLES_H
#define TESTS_READERS_SAMPLES_H

#include "support.h"

/* A file with columns t (0, 1, 0, ...), y and x, whose cells cycle through a list such as "1|2|NA".
 * `more` is added at its end. */
const char *file_with_x(const char *cells, int rows, const char *more);

/* `options` are further ones, such as ", test_fraction: 0". */
const char *csv_options(const char *path, const char *options);
const ew_data *load_csv(const char *path, const char *options);

/* The training rows of a file that is not split. */
const ew_rows *all_rows(const char *path, const char *options);

/* The message with which a dataset refuses its options or files. */
const char *refusal(const char *use, const char *options, int64_t replicate);
const char *csv_refusal(const char *path, const char *options);

void assert_same_rows(const ew_rows *actual, const ew_rows *expected);

/* Gives a path in scratch. */
const char *write_gzip(const char *name, const void *bytes, size_t count);

#endif
