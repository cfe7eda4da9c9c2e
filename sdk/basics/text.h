/* Helpers for messages, beside the public ew_format and ew_reserve. */
#ifndef SDK_BASICS_TEXT_H
#define SDK_BASICS_TEXT_H

#include <elsewise/sdk/memory.h>

/* The words with `separator` between them. NULL if there is no memory. */
char *ew_join(const ew_host *host, const char *const *words, int64_t count, const char *separator);

/* The candidate that `word` is most likely a slip for, or NULL if none is close. */
const char *ew_closest(const char *word, const char *const *candidates, int64_t count);

#endif
