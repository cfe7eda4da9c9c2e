#include "idx.h"

#include "table/gzip.h"
#include <elsewise/sdk/memory.h>

enum { UNSIGNED_BYTE = 8, MOST_AXES = 3, FIRST_READ = 1 << 16 };

static ew_status read_header(const ew_host *host, const char *path, gzFile file, int axes,
                             ew_idx *idx) {
    uint8_t header[4 + 4 * MOST_AXES] = {0};
    int64_t got, shape[MOST_AXES] = {1, 1, 1};
    EW_TRY(ew_gzip_read(host, path, file, header, 4 + 4 * (int64_t)axes, &got));
    if (got < 4 + 4 * axes || header[0] || header[1] || header[2] != UNSIGNED_BYTE ||
        header[3] != axes)
        return EW_REFUSE(host, "%s is not an idx file of %s; download it again", path,
                         axes == 1 ? "labels" : "images");
    for (int64_t axis = 0; axis < axes; axis++) {
        const uint8_t *bytes = header + 4 + 4 * axis;
        shape[axis] = (int64_t)bytes[0] << 24 | bytes[1] << 16 | bytes[2] << 8 | bytes[3];
    }
    *idx = (ew_idx){shape[0], shape[1], shape[2], NULL};
    return EW_OK;
}

/* Memory grows with the bytes that arrive, whatever the header claims. */
static ew_status read_values(const ew_host *host, const char *path, gzFile file, ew_idx *idx) {
    int64_t size, held = 0, room = 0;
    if (__builtin_mul_overflow(idx->count, idx->height, &size) ||
        __builtin_mul_overflow(size, idx->width, &size) || size == 0)
        return EW_REFUSE(host, "%s has a damaged header; download it again", path);
    uint8_t *values = NULL;
    while (held == room && held <= size) {
        const int64_t next = held ? 32 * held : FIRST_READ;
        int64_t got;
        EW_TRY(ew_reserve(host, &values, &room, next < size ? next : size + 1, 1));
        EW_TRY(ew_gzip_read(host, path, file, values + held, room - held, &got));
        held += got;
    }
    if (held != size)
        return EW_REFUSE(host, "%s is %s than the %ld values that it announces; download it again",
                         path, held < size ? "shorter" : "longer", size);
    idx->values = values;
    return EW_OK;
}

ew_status ew_idx_read(const ew_host *host, const char *path, int axes, ew_idx *idx) {
    gzFile file;
    EW_TRY(ew_gzip_open(host, path, &file));
    ew_status status = read_header(host, path, file, axes, idx);
    if (status == EW_OK)
        status = read_values(host, path, file, idx);
    gzclose(file);
    return status;
}
