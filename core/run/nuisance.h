/* The cross-fitted nuisance models, which all estimators and runs on a replicate share. */
#ifndef CORE_RUN_NUISANCE_H
#define CORE_RUN_NUISANCE_H

#include "run/job.h"

/* `label` is that of an estimator which needs them. */
ew_status nuisance_validate(const ew_host *host, const run_job *job, const char *label);

/* `rows` serve a request that names none. */
ew_status nuisance_fetch(const ew_host *host, const run_job *job, const ew_rows *rows,
                         ew_helper_request request, ew_helpers *helpers);

#endif
