/* A pipeline's file with the command line's changes. */
#ifndef STUDY_OVERRIDE_H
#define STUDY_OVERRIDE_H

#include "pipeline/pipeline.h"

/* Applies `--set KEY=VALUE`. */
ew_status tree_override(const ew_host *host, const char *assignment, const node **root);

/* `overrides` are KEY=VALUE. */
ew_status pipeline_read(const ew_host *host, const char *path, const char *const *overrides,
                        int64_t override_count, pipeline *read);

/* The same, with the text that `path` once had. */
ew_status pipeline_parse(const ew_host *host, const char *path, const char *text, int64_t size,
                         text_list overrides, pipeline *read);

#endif
