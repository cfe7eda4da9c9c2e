/* The host's side of ew_output: checks what an estimator gives, and copies it. */
#ifndef CORE_RUN_OUTPUT_H
#define CORE_RUN_OUTPUT_H

#include "run/job.h"
#include "store/record.h"

typedef struct {
    ew_output output;
    const ew_host *host; /* which keeps the copies */
    answer given;
    json_t *annotations;
    metric_groups *metrics; /* NULL unless the estimator is an evaluator */
    const run_job *job;     /* set it to keep tables */
} collector;

collector collector_begin(const ew_host *host, json_t *annotations, metric_groups *metrics);

#endif
