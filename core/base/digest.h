/* Hashes that tell whether an input has changed. They guard against accidents, not forgery. */
#ifndef CORE_BASE_DIGEST_H
#define CORE_BASE_DIGEST_H

#include <elsewise/host.h>

/* Each folds something more into the digest so far. */
uint64_t digest_bytes(uint64_t digest, const void *bytes, int64_t count);
uint64_t digest_text(uint64_t digest, const char *text);
uint64_t digest_number(uint64_t digest, uint64_t number);

typedef enum {
    BY_CONTENT,
    BY_STAMP, /* sizes and times only: quick, but good on one machine for one command */
} digest_depth;

/* A file, or everything under a folder except hidden files and results folders. */
ew_status digest_path(const ew_host *host, const char *path, digest_depth depth, uint64_t *digest);

const char *digest_print(const ew_host *host, uint64_t digest);

#endif
