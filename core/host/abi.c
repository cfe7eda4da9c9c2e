#include "host/abi.h"

#include "base/scope.h"

#include <string.h>

/* By ABI version. When a struct grows, its old size goes on the lines of the older versions. */
static const struct {
    uint32_t feature, schema, rows;
} sizes[EW_ABI_VERSION + 1] = {
    [1] = {offsetof(ew_feature, low), sizeof(ew_schema), offsetof(ew_rows, weights)},
    [2] = {sizeof(ew_feature), sizeof(ew_schema), sizeof(ew_rows)},
};

void copy_known(void *copy, size_t room, const void *original, size_t size) {
    memset(copy, 0, room);
    memcpy(copy, original, size < room ? size : room);
}

void *abi_read(void *copy, size_t room, const void *given, size_t first_size) {
    const uint32_t size = *(const uint32_t *)given;
    copy_known(copy, room, given, size > first_size ? size : first_size);
    *(uint32_t *)copy = (uint32_t)room;
    return copy;
}

/* Full room, so that the host can still read it, with only `size` bytes set. */
static void *cut_to(const ew_host *host, const void *whole, size_t room, uint32_t size) {
    uint32_t *copy = scope_allocate(host, 1, (int64_t)room);
    if (copy) {
        memcpy(copy, whole, size);
        *copy = size;
    }
    return copy;
}

const ew_schema *schema_for(const ew_host *host, const ew_schema *given, uint32_t abi_version) {
    const uint32_t stride = sizes[abi_version].feature;
    if (given->size == sizes[abi_version].schema && given->feature_stride == stride)
        return given;
    ew_schema schema = ABI_READ(ew_schema, given, reserved);
    char *features = scope_allocate(host, schema.feature_count, stride);
    if (!features)
        return NULL;
    const size_t known = given->feature_stride ? given->feature_stride : sizes[1].feature;
    for (int64_t j = 0; given->features && j < schema.feature_count; j++)
        copy_known(features + j * stride, stride, ew_feature_at(given, j), known);
    schema.features = (const ew_feature *)features;
    schema.feature_stride = stride;
    return cut_to(host, &schema, sizeof schema, sizes[abi_version].schema);
}

ew_rows *rows_for(const ew_host *host, const ew_rows *given, uint32_t abi_version) {
    ew_rows rows = ABI_READ(ew_rows, given, outcomes);
    rows.schema = schema_for(host, rows.schema, abi_version);
    return rows.schema ? cut_to(host, &rows, sizeof rows, sizes[abi_version].rows) : NULL;
}
