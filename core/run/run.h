/* A run from its data to its record: fit, policies, predictions, estimators and metrics. */
#ifndef CORE_RUN_RUN_H
#define CORE_RUN_RUN_H

#include "run/evaluate.h"

typedef struct {
    evaluation model; /* zero if the job has none */
    run_record record;
} run_result;

ew_status run_load(const ew_host *host, run_job *job);

/* Refuses, before any training, a model, policy or estimator that cannot serve the job's data. */
ew_status run_validate(const ew_host *parent, const run_job *job);

/* The record lacks the hashes of the run and its data, which are for a study to make. The job's
 * data get any outcome that its design restates. */
ew_status run_perform(const ew_host *parent, run_job *job, run_result *result);

/* A new object of the resolved options that all of a pipeline's runs share. */
json_t *shared_options(const pipeline *study);

#endif
