/* NumPy's array files (.npy, versions 1 to 3), and zip archives of them (.npz). */
#ifndef DATASETS_ARRAYS_NPY_H
#define DATASETS_ARRAYS_NPY_H

#include <elsewise/host.h>

enum { EW_MOST_AXES = 8 };

/* Floats of 4 or 8 bytes, integers or booleans, in either byte order and either axis order. */
typedef struct {
    int64_t shape[EW_MOST_AXES];
    int64_t strides[EW_MOST_AXES]; /* in values */
    int64_t count;
    const unsigned char *values;
    int axes, item_size, big_endian;
    char type; /* f, i, u or b */
} ew_array;

/* The array points into `bytes`. `name` is for messages. */
ew_status ew_npy_parse(const ew_host *host, const char *name, const void *bytes, int64_t size,
                       ew_array *array);

/* The value at a sum of indices times strides. */
double ew_array_value(const ew_array *array, int64_t offset);

/* Reads the members with these names (without ".npy"), stored or deflated. */
ew_status ew_npz_read(const ew_host *host, const char *path, const char *const *names,
                      int64_t count, ew_array *arrays);

#endif
