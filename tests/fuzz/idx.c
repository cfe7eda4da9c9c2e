/* An idx file, as labels or else as images. */
#include "arrays/idx.h"
#include "fuzz.h"

ew_status fuzz(const ew_host *host, const char *bytes, int64_t size) {
    const char *path = as_file(host, bytes, size);
    ew_idx idx;
    if (ew_idx_read(host, path, 1, &idx) != EW_OK)
        EW_TRY(ew_idx_read(host, path, 3, &idx));
    volatile uint8_t last = idx.values[idx.count * idx.height * idx.width - 1];
    (void)last;
    return EW_OK;
}
