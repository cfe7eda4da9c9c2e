/* MNIST's idx files of unsigned bytes, gzipped or not. */
#ifndef DATASETS_ARRAYS_IDX_H
#define DATASETS_ARRAYS_IDX_H

#include <elsewise/host.h>

typedef struct {
    int64_t count, height, width; /* labels have a height and a width of 1 */
    const uint8_t *values;
} ew_idx;

/* `axes` is 1 for labels and 3 for images. */
ew_status ew_idx_read(const ew_host *host, const char *path, int axes, ew_idx *idx);

#endif
