/* Turning a pipeline's text into one typed, checked value, as an option directs. */
#ifndef CORE_PIPELINE_VALUES_H
#define CORE_PIPELINE_VALUES_H

#include "pipeline/tree.h"

#include <elsewise/plugin.h>

typedef struct {
    const ew_host *host;
    const char *folder; /* where relative paths start; NULL if paths need not exist any more */
    int depth;          /* of models within models */
} resolver;

/* Stores the value at `member`. For every type but EW_OPTION_MODELS. */
ew_status option_read(const resolver *from, const ew_option *option, const node *value,
                      void *member);

/* What option_read stored, as new JSON. */
json_t *option_to_json(const ew_option *option, const void *member);

/* A path as the user meant it: from the pipeline's folder or, if it was typed on the command line
 * and is not there, from the working folder. */
const char *resolve_path(const resolver *from, const node *path);

#endif
