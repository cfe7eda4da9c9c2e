/* Carrying out a pipeline: check it, and do the runs that are missing. */
#ifndef STUDY_STUDY_H
#define STUDY_STUDY_H

#include "study/plan.h"

typedef struct {
    const char *out;
    int64_t jobs;
    int64_t shard, shard_count; /* this command does the runs whose number leaves `shard` over */
    bool dry_run;
    bool force; /* use nothing that the folder holds */
} study_request;

/* Everything short of training: the data load, each model can serve them, and nothing of the user's
 * is in the way. Then, unless it is a dry run, makes the folder and its study.json. */
ew_status study_prepare(const ew_host *host, const pipeline *study, const study_plan *plan,
                        const study_request *request);

typedef struct {
    int64_t asked, failed;
    bool told_of_data; /* its notes and warnings */ /* runs, of this shard */
} study_outcome;

/* A run that fails is counted, and the others are done all the same. */
ew_status study_perform(const ew_host *host, const pipeline *study, const study_plan *plan,
                        const study_request *request, study_outcome *outcome);

#endif
