/* Asking an estimator about the sample, with stand-ins for the nuisance models and the evaluated
 * model. */
#ifndef CLI_CHECK_ESTIMATION_H
#define CLI_CHECK_ESTIMATION_H

#include "cli/check/instance.h"
#include "cli/check/receiver.h"

typedef struct {
    double level;
    bool no_helpers;
} estimation_plan;

#define USUAL_ESTIMATION ((estimation_plan){.level = 0.9})

ew_status estimation_validate(const ew_host *host, const recipe *made);

/* The plugin gets `call`, and `got` is in the memory of `host`. */
ew_status estimation_run(const ew_host *host, const ew_host *call, const recipe *made,
                         estimation_plan plan, received *got);

#endif
