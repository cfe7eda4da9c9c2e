/* A draft, as a commented pipeline. */
#ifndef CLI_INIT_PRINT_H
#define CLI_INIT_PRINT_H

#include "table/draft.h"

ew_status draft_print(const ew_host *host, const draft *made);

#endif
