/* Showing a check the made-up sheet, and judging what it then asks and adopts. */
#ifndef CLI_CHECK_INSPECTION_H
#define CLI_CHECK_INSPECTION_H

#include "cli/check/instance.h"

typedef struct {
    uint64_t digest; /* of all that it said */
    long asked, adopted;
    bool changed_inputs;
} inspected;

/* The plugin gets `call`. Its settings must be options of `reader`, unless that is NULL. */
ew_status inspection_run(const ew_host *host, const ew_host *call, const recipe *made,
                         const loaded_plugin *reader, inspected *got);

#endif
