/* Hashes of what a run depends on: files, plugins and their options. */
#ifndef STUDY_FINGERPRINT_H
#define STUDY_FINGERPRINT_H

#include "base/digest.h"
#include "host/loader.h"

typedef enum {
    BY_CONTENT,
    BY_STAMP, /* sizes and times only: quick, but good on one machine for one command */
} digest_depth;

/* A file, or everything under a folder except hidden files and results folders. */
ew_status digest_path(const ew_host *parent, const char *path, digest_depth depth,
                      uint64_t *digest);

/* Folds in its options, its binary, the files that it names, and the same of its members. NULL
 * changes nothing. */
ew_status component_digest(const ew_host *host, const ew_component *component, digest_depth depth,
                           uint64_t *digest);

#endif
