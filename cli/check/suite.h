/* The conformance suite: which cases suit a plugin, and running them. */
#ifndef CLI_CHECK_SUITE_H
#define CLI_CHECK_SUITE_H

#include "host/loader.h"
#include "pipeline/tree.h"

typedef struct {
    const loaded_plugin *plugin;
    const node *with; /* the user's options; may be NULL */
    const char *only; /* one case's name, or NULL for all */
    int64_t jobs;
    double timeout; /* seconds a case */
} suite_request;

/* Prints a line for each case. EW_FAILED if any fails. */
ew_status suite_run(const ew_host *host, const suite_request *request);

#endif
