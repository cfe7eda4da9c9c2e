/* The checks look at a file once for all of a replicate's runs. */
#ifndef CORE_RUN_SHARED_SCREENING_H
#define CORE_RUN_SHARED_SCREENING_H

#include "run/job.h"

/* As screen_dataset, through the job's cache. */
ew_status screen_once(const ew_host *host, const run_job *job, screening *found);

#endif
