/* Hashes that tell whether an input has changed. They guard against accidents, not forgery. */
#ifndef BASE_DIGEST_H
#define BASE_DIGEST_H

#include "base/need.h"

#include <inttypes.h>
#include <string.h>
#include <xxhash.h>

/* Each folds something more into the digest so far. */
static inline uint64_t digest_bytes(uint64_t digest, const void *bytes, int64_t count) {
    return XXH3_64bits_withSeed(bytes, bytes ? count : 0, digest);
}

static inline uint64_t digest_text(uint64_t digest, const char *text) {
    return digest_bytes(digest, text, (int64_t)strlen(text));
}

static inline uint64_t digest_number(uint64_t digest, uint64_t number) {
    return digest_bytes(digest, &number, sizeof number);
}

static inline const char *digest_print(const ew_host *host, uint64_t digest) {
    return ew_format(host, "%016" PRIx64, digest);
}

#endif
