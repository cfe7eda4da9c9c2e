/* The runs that a pipeline asks for, each with the hash that says whether it is already done. */
#ifndef STUDY_PLAN_H
#define STUDY_PLAN_H

#include "pipeline/pipeline.h"

enum { RESULTS_VERSION = 1 };

/* One variant of one model. It has a run for each replicate. */
typedef struct {
    const char *label, *variant;
    json_t *swept;
    const ew_component *dataset, *model, *sampler;
    uint64_t data_digest, data_stamp, digest;
    const char *folder; /* within the results folder */
} study_entry;

typedef struct {
    int64_t entry_count;
    study_entry *entries;
    json_t *manifest; /* study.json */
} study_plan;

ew_status plan_study(const ew_host *host, const pipeline *study, study_plan *plan);

/* A new object of the resolved options that all runs share. */
json_t *shared_options(const pipeline *study);

#endif
