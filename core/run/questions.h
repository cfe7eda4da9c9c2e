/* Settling each suspicion by its consequence, and withholding what an open one undermines. */
#ifndef CORE_RUN_QUESTIONS_H
#define CORE_RUN_QUESTIONS_H

#include "run/job.h"
#include "store/record.h"

/* Runs the main estimator under the other reading of each of the job's suspicions, and sets it
 * beside the record's own answer. */
ew_status questions_settle(const ew_host *host, const run_job *job, run_record *record);

/* After a decisive question or a blocking finding, moves the estimates to withheld quantities. */
ew_status withhold_estimates(const ew_host *host, const run_job *job, run_record *record);

/* Why no recommendation can be made, or NULL in `reason`. */
ew_status reason_to_withhold(const ew_host *host, const run_job *job, question_list questions,
                             const char **reason);

#endif
