/* Showing a check the made-up sheet, and judging what it then asks and adopts. */
#ifndef CLI_CHECK_CHECKS_H
#define CLI_CHECK_CHECKS_H

#include "cli/check/instance.h"

/* The plugin gets `call`, and `result` is in the memory of `host`. */
ew_status inspection_run(const ew_host *host, const ew_host *call, const recipe *made,
                         answer *result);

#endif
