#include "samples.h"

#include <zlib.h>

const char *file_with_x(const char *cells, int rows, const char *more) {
    const char *path = scratch("study.csv"), *next = cells;
    FILE *file = fopen(path, "w");
    cr_assert(file);
    fputs("t,y,x\n", file);
    for (int i = 0; i < rows; i++) {
        const int length = (int)strcspn(next, "|");
        fprintf(file, "%d,%d.5,%.*s\n", i % 2, i * 7 % 11, length, next);
        next = next[length] ? next + length + 1 : cells;
    }
    fputs(more, file);
    cr_assert_eq(fclose(file), 0);
    return path;
}

const char *csv_options(const char *path, const char *options) {
    return text("{path: '%s', treatment: t, outcome: y%s}", path, options);
}

const ew_data *load_csv(const char *path, const char *options) {
    return load_data("csv", csv_options(path, options), 1);
}

const ew_rows *all_rows(const char *path, const char *options) {
    return load_csv(path, text(", test_fraction: 0%s", options))->train->rows;
}

const char *refusal(const char *use, const char *options, int64_t replicate) {
    const ew_data *data;
    cr_assert_eq(try_load_data(use, options, replicate, &data), EW_BAD_INPUT, "%s", options);
    return text("%s", last_error());
}

const char *csv_refusal(const char *path, const char *options) {
    return refusal("csv", csv_options(path, options), 1);
}

void assert_same_rows(const ew_rows *actual, const ew_rows *expected) {
    const ew_schema *schema = expected->schema;
    const int64_t count = expected->count;
    cr_assert_eq(actual->count, count);
    cr_assert_eq(actual->schema->feature_count, schema->feature_count);
    cr_assert_arr_eq(actual->covariates, expected->covariates,
                     count * schema->feature_count * sizeof(float));
    cr_assert_arr_eq(actual->treatments, expected->treatments,
                     count * ew_treatment_width(schema) * sizeof(int32_t));
    cr_assert_arr_eq(actual->outcomes, expected->outcomes, count * sizeof(double));
}

const char *write_gzip(const char *name, const void *bytes, size_t count) {
    const char *path = scratch(name);
    gzFile file = gzopen(path, "wb1");
    cr_assert(file);
    cr_assert_eq(gzfwrite(bytes, 1, count, file), count);
    cr_assert_eq(gzclose(file), Z_OK);
    return path;
}
