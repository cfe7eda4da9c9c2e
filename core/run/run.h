/* One run: a model's variant on one replicate, from loading the data to its folder of results. */
#ifndef CORE_RUN_RUN_H
#define CORE_RUN_RUN_H

#include "store/tensors.h"
#include "study/plan.h"

typedef struct {
    const pipeline *pipeline;
    const study_entry *entry;
    int64_t replicate;
    const char *out; /* the results folder */
    const ew_data *data;
    double load_seconds;
} run_job;

ew_status run_load(const ew_host *host, run_job *job);

/* Loads the data, unless the job has it. Does nothing if the run is finished by the time that its
 * lock is had. */
ew_status run_perform(const ew_host *host, run_job job);

/* Refuses a pipeline whose models, policies or helpers cannot serve this data. */
ew_status run_validate(const ew_host *host, const pipeline *study, const study_entry *entry,
                       const ew_data *data);

bool wants_aipw(const pipeline *study, const ew_schema *schema);

typedef ew_status shared_maker(const ew_host *host, const run_job *job, const tensor_file *file);

/* Work that all runs on a replicate's data share. The first to need it makes it, and the others
 * read it from the results folder; its notes reach them all. `digest` covers what it depends on
 * besides the data. */
ew_status once_a_replicate(const ew_host *host, const run_job *job, const char *name,
                           uint64_t digest, shared_maker *make, const tensor_file **result);

#endif
