/* Text and growing arrays in host memory. */
#ifndef ELSEWISE_SDK_MEMORY_H
#define ELSEWISE_SDK_MEMORY_H

#include <elsewise/host.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Like sprintf, into new memory. NULL if there is none. */
__attribute__((format(printf, 2, 3))) char *ew_format(const ew_host *host, const char *format, ...);

/* Makes room for `needed` items in `*items`, which has room for `*capacity` and may move. */
ew_status ew_reserve(const ew_host *host, void *items, int64_t *capacity, int64_t needed,
                     int64_t item_size);

#ifdef __cplusplus
}
#endif

#endif
