/* Carrying out a pipeline: check it, do the runs that are missing, and build the tables. */
#ifndef STUDY_STUDY_H
#define STUDY_STUDY_H

#include "study/plan.h"

typedef struct {
    const char *out;
    int64_t jobs;
    int64_t shard, shard_count; /* this command does the runs whose number leaves `shard` over */
    bool dry_run;
} study_request;

/* Everything short of training: the data load, each model can serve them, and nothing of the user's
 * is in the way. Then, unless it is a dry run, makes the folder and its study.json. */
ew_status study_prepare(const ew_host *host, const pipeline *study, const study_plan *plan,
                        const study_request *request);

/* EW_FAILED if any run failed; the others are done and the tables built all the same. */
ew_status study_run(const ew_host *host, const pipeline *study, const study_request *request);

#endif
