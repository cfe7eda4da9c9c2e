#include "host/abi.h"

#include "base/scope.h"

#include <string.h>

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

const ew_schema *schema_read(const ew_host *host, const ew_schema *given) {
    if (given->size == sizeof *given && given->feature_stride == sizeof(ew_feature))
        return given;
    ew_schema schema = ABI_READ(ew_schema, given, reserved);
    ew_feature *features = NEW(host, ew_feature, schema.feature_count);
    if (!features)
        return NULL;
    const size_t known = given->feature_stride ? given->feature_stride : offsetof(ew_feature, low);
    for (int64_t j = 0; given->features && j < schema.feature_count; j++)
        copy_known(&features[j], sizeof *features, ew_feature_at(given, j), known);
    schema.features = features;
    schema.feature_stride = sizeof *features;
    return scope_copy(host, &schema, sizeof schema);
}

ew_rows *rows_read(const ew_host *host, const ew_rows *given) {
    ew_rows rows = ABI_READ(ew_rows, given, outcomes);
    rows.schema = schema_read(host, rows.schema);
    return rows.schema ? scope_copy(host, &rows, sizeof rows) : NULL;
}
