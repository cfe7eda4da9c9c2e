/* Text and growing arrays in host memory. */
#ifndef ELSEWISE_SDK_MEMORY_H
#define ELSEWISE_SDK_MEMORY_H

#include <elsewise/host.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Like sprintf, into new memory. NULL if there is none. */
__attribute__((format(printf, 2, 3))) char *ew_format(const ew_host *host, const char *format, ...);

/* The same for a short name, such as a saved array's: `ew_name("member%ld", k).text`. */
typedef struct {
    char text[128];
} ew_short_name;

__attribute__((format(printf, 1, 2))) ew_short_name ew_name(const char *format, ...);

/* Makes room for `needed` items in `*items`, which has room for `*capacity` and may move. */
ew_status ew_reserve(const ew_host *host, void *items, int64_t *capacity, int64_t needed,
                     int64_t item_size);

/* The words with `separator` between them. NULL if there is no memory. */
char *ew_join(const ew_host *host, const char *const *words, int64_t count, const char *separator);

/* The candidate that `word` is most likely a misspelling of, or NULL if none is close. */
const char *ew_closest(const char *word, const char *const *candidates, int64_t count);

/* For a `load` that finds a size or an index out of range. `what` is as in "gp model". */
static inline ew_status ew_refuse_damaged(const ew_host *host, const char *what) {
    return EW_REFUSE(host, "the saved %s is damaged; fit it again", what);
}

#ifdef __cplusplus
}
#endif

#endif
