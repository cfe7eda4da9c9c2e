/* A message should say what to do in its reader's own terms: a pipeline's keys and files, or the
 * arguments and data frames of a call from Python or R. Without memory, a text stays as it was. */
#ifndef ELSEWISE_SPEECH_H
#define ELSEWISE_SPEECH_H

#include <elsewise/host.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The host has this extension only where its user wrote a call, and no pipeline. */
#define EW_HOST_SPEECH "elsewise.host.speech/1"

typedef struct {
    uint32_t size;
    uint32_t reserved;
    const char *(*settings)(const ew_host *host, const char *yaml);
    const char *(*table)(const ew_host *host, const char *file);
} ew_host_speech;

static inline const ew_host_speech *ew_speech(const ew_host *host) {
    return host->extension ? (const ew_host_speech *)host->extension(host, EW_HOST_SPEECH) : NULL;
}

/* "exclude: [id], better: lower" stays so, or becomes `exclude=["id"], better="lower"` in Python.
 */
static inline const char *ew_as_typed(const ew_host *host, const char *yaml) {
    return !yaml ? "" : ew_speech(host) ? ew_speech(host)->settings(host, yaml) : yaml;
}

/* "balance.csv" stays so, or becomes `fit$tables$balance` in R. */
static inline const char *ew_as_found(const ew_host *host, const char *file) {
    return ew_speech(host) ? ew_speech(host)->table(host, file) : file;
}

static inline const char *ew_either(const ew_host *host, const char *for_pipeline,
                                    const char *for_call) {
    return ew_speech(host) ? for_call : for_pipeline;
}

/* The remedy for a fit that lacks something, or is damaged. */
static inline const char *ew_refit(const ew_host *host) {
    return ew_either(host, "run the pipeline again", "fit it again");
}

/* What the rows came in, as in "remove them from the %s". */
static inline const char *ew_rows_holder(const ew_host *host) {
    return ew_either(host, "file", "data frame");
}

#ifdef __cplusplus
}
#endif

#endif
