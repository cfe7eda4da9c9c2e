/* npy, npz and idx files, and the datasets on small ones. */
#include <elsewise/sdk/random.h>
#include <zip.h>

#include "arrays/idx.h"
#include "arrays/npy.h"
#include "samples.h"

typedef struct {
    unsigned char *bytes;
    int64_t size;
} blob;

/* `values` are in the order of the file. */
static blob make_npy(int version, const char *type, int fortran, const char *shape,
                     const double *values, int64_t count) {
    const char *header = text("{'descr': '%s', 'fortran_order': %s, 'shape': (%s), }\n", type,
                              fortran ? "True" : "False", shape);
    const int64_t start = version == 1 ? 10 : 12, length = (int64_t)strlen(header);
    const int item = type[2] - '0';
    blob file = {.size = start + length + count * item};
    file.bytes = EW_NEW(test_host(), unsigned char, file.size + 1);
    sprintf((char *)file.bytes, "\x93NUMPY%c%c%c", version, 0, (int)length);
    sprintf((char *)file.bytes + start, "%s", header);
    for (int64_t i = 0; i < count; i++) {
        const union {
            double wide;
            uint64_t bits;
        } wide = {values[i]};
        const union {
            float narrow;
            uint32_t bits;
        } narrow = {(float)values[i]};
        const uint64_t bits = type[1] != 'f' ? (uint64_t)(int64_t)values[i]
                              : item == 8    ? wide.bits
                                             : narrow.bits;
        for (int k = 0; k < item; k++)
            file.bytes[start + length + i * item + (type[0] == '>' ? item - 1 - k : k)] =
                (unsigned char)(bits >> 8 * k);
    }
    return file;
}

Test(npy, any_type_and_order_gives_its_values_and_any_cut_is_refused) {
    static const char *const types[] = {"<f8", ">f8", "<f4", ">f4", "<i8",
                                        ">i4", "<i2", "|i1", "|u1"};
    for (int seed = 0; seed < 200; seed++) {
        ew_random random = ew_random_from(seed);
        const char *type = types[seed % EW_COUNT(types)];
        const int64_t rows = 1 + ew_random_below(&random, 5),
                      columns = 1 + ew_random_below(&random, 5);
        const int fortran = (int)ew_random_below(&random, 2);
        double values[25];
        for (int i = 0; i < 25; i++)
            values[i] = (ew_random_below(&random, 256) - (type[1] == 'u' ? 0 : 128)) *
                        (type[1] == 'f' ? 0.25 : 1);
        const blob file = make_npy(1 + seed / 9 % 3, type, fortran, text("%ld, %ld", rows, columns),
                                   values, rows * columns);
        ew_array array;
        cr_assert_eq(ew_npy_parse(test_host(), "a", file.bytes, file.size, &array), EW_OK);
        cr_assert(array.axes == 2 && array.shape[0] == rows && array.shape[1] == columns);
        const int64_t i = ew_random_below(&random, rows), j = ew_random_below(&random, columns);
        cr_assert_eq(ew_array_value(&array, i * array.strides[0] + j * array.strides[1]),
                     values[fortran ? j * rows + i : i * columns + j], "seed %d", seed);
        cr_assert_eq(
            ew_npy_parse(test_host(), "a", file.bytes, ew_random_below(&random, file.size), &array),
            EW_BAD_INPUT);
    }
}

Test(npy, objects_and_impossible_shapes_are_refused) {
    ew_array array;
    blob file = make_npy(1, "|O8", 0, "", (double[]){0}, 1);
    cr_assert_eq(ew_npy_parse(test_host(), "a", file.bytes, file.size, &array), EW_BAD_INPUT);
    assert_contains(last_error(), "plain numbers");
    file = make_npy(1, "<f8", 0, "4294967296, 4294967296", (double[]){0}, 1);
    cr_assert_eq(ew_npy_parse(test_host(), "a", file.bytes, file.size, &array), EW_BAD_INPUT);
    assert_contains(last_error(), "damaged header");
}

/* Four units in two replications. Each value is its place in its array, but for the flags. */
static const char *write_ihdp(const char *name, int method) {
    static const char *const members[] = {"x.npy", "t.npy", "yf.npy", "mu0.npy", "mu1.npy"};
    const char *path = scratch(name);
    zip_t *archive = zip_open(path, ZIP_CREATE | ZIP_TRUNCATE, NULL);
    for (int k = 0; k < 5; k++) {
        double values[200];
        for (int i = 0; i < 200; i++)
            values[i] = k == 1                   ? i / 2 % 2
                        : k == 0 && i % 50 >= 12 ? i / 100 + (i % 50 / 2 == 13)
                                                 : i + k;
        const blob file = make_npy(1, "<f8", 0, k ? "4, 2" : "4, 25, 2", values, k ? 8 : 200);
        zip_file_add(archive, members[k], zip_source_buffer(archive, file.bytes, file.size, 0), 0);
        cr_assert_eq(zip_set_file_compression(archive, k, method, 0), 0);
    }
    cr_assert_eq(zip_close(archive), 0);
    return path;
}

Test(ihdp, reads_stored_and_deflated_archives) {
    write_ihdp("a.train.npz", ZIP_CM_DEFLATE);
    write_ihdp("a.test.npz", ZIP_CM_STORE);
    const char *options = text("{path: '%s'}", scratch(""));
    const ew_data *data = load_data("ihdp", options, 2);
    const ew_rows *rows = data->train->rows;
    assert_same_rows(rows, data->test->rows);
    cr_assert(rows->covariates[25 + 2] == 55 && rows->outcomes[1] == 5 && rows->treatments[1] == 1);
    cr_assert(rows->covariates[13] == 0 && rows->covariates[75 + 13] == 1);
    cr_assert(data->train->truth[2] == 6 && data->train->truth[3] == 7);
    assert_contains(refusal("ihdp", options, 3), "holds 2 replications, so no replicate 3");

    data = load_data("ihdp", text("{path: '%s', shift: on}", scratch("")), 1);
    cr_assert(data->train->rows->count == 2 && data->test->rows->count == 4);
    cr_assert_eq(data->train->rows->schema->feature_count, 24);
    cr_assert_str_eq(ew_feature_at(data->train->rows->schema, 8)->column, "x10");
    cr_assert_str_eq(data->group_names[data->test->groups[0]], "unmarried");
}

Test(ihdp, damaged_archives_are_refused) {
    const char *options = text("{path: '%s'}", scratch(""));
    assert_contains(refusal("ihdp", options, 1), "holds neither");
    size_t size;
    char *bytes = read_file(write_ihdp("a.train.npz", ZIP_CM_STORE), &size);
    assert_contains(refusal("ihdp", options, 1), "a.test.npz: there is no such file");
    write_bytes("a.test.npz", bytes, size / 2);
    assert_contains(refusal("ihdp", options, 1), "a.test.npz is damaged or cut short");
    bytes[500] ^= 1;
    write_bytes("a.test.npz", bytes, size);
    assert_contains(refusal("ihdp", options, 1), "CRC");
}

Test(idx, any_shape_gives_its_bytes_and_any_other_length_is_refused) {
    unsigned char *file = EW_NEW(test_host(), unsigned char, 17 + 255 * 28 * 28);
    for (int seed = 0; seed < 40; seed++) {
        ew_random random = ew_random_from(seed);
        file[2] = 8, file[3] = 3;
        file[7] = (unsigned char)(1 + ew_random_below(&random, 255));
        file[11] = (unsigned char)(1 + ew_random_below(&random, 28)), file[15] = 28;
        const int64_t count = (int64_t)file[7] * file[11] * file[15];
        for (int64_t i = 0; i < count; i++)
            file[16 + i] = (unsigned char)(i * seed % 251);
        const char *(*write)(const char *, const void *, size_t) =
            seed % 2 ? write_gzip : write_bytes;
        ew_idx idx;
        cr_assert_eq(ew_idx_read(test_host(), write("a", file, 16 + count), 3, &idx), EW_OK);
        cr_assert(idx.count == file[7] && idx.height == file[11] && idx.width == 28);
        cr_assert_arr_eq(idx.values, file + 16, count);
        cr_assert_eq(ew_idx_read(test_host(), scratch("a"), 1, &idx), EW_BAD_INPUT);
        const int64_t wrong = seed % 3 ? ew_random_below(&random, 16 + count) : 17 + count;
        cr_assert_eq(ew_idx_read(test_host(), write("a", file, wrong), 3, &idx), EW_BAD_INPUT);
    }
}
