/* For code that was compiled against the headers of ABI 1 and is linked with this SDK. */
#include <elsewise/sdk/rows.h>

#include <string.h>

#undef ew_rows_slice
#undef ew_rows_select

typedef struct {
    uint64_t words[offsetof(ew_rows, weights) / sizeof(uint64_t)];
} rows_abi1;

rows_abi1 ew_rows_slice(const ew_rows *rows, int64_t first, int64_t count);
ew_status ew_rows_select(const ew_host *host, const ew_rows *rows, const int64_t *indices,
                         int64_t count, rows_abi1 *selection);

static rows_abi1 shorten(ew_rows rows) {
    rows_abi1 old;
    rows.size = sizeof old;
    memcpy(&old, &rows, sizeof old);
    return old;
}

rows_abi1 ew_rows_slice(const ew_rows *rows, int64_t first, int64_t count) {
    return shorten(ew_rows_slice_abi2(rows, first, count));
}

ew_status ew_rows_select(const ew_host *host, const ew_rows *rows, const int64_t *indices,
                         int64_t count, rows_abi1 *selection) {
    ew_rows selected;
    const ew_status status = ew_rows_select_abi2(host, rows, indices, count, &selected);
    *selection = shorten(selected);
    return status;
}
