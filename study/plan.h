/* The runs that a pipeline asks for, each with the hashes that say what is already done. */
#ifndef STUDY_PLAN_H
#define STUDY_PLAN_H

#include "pipeline/pipeline.h"
#include "store/record.h"

/* One variant of one model, or of none. It has a run for each replicate. */
typedef struct {
    manifest_entry listed;
    const ew_component *dataset, *model, *sampler;
    uint64_t data_digest, data_stamp;
    uint64_t fit_digest;   /* of the data, the model, its sampler and the seed */
    uint64_t digest;       /* of that and all that is asked of it */
    text_list fit_folders; /* those in the results folder that have the same fit */
} study_entry;

typedef struct {
    LIST_OF(study_entry) entries;
    manifest listing;
    uint64_t digest; /* of every run */
} study_plan;

/* `out` is the results folder, which need not exist. */
ew_status plan_study(const ew_host *host, const pipeline *study, const char *out, study_plan *plan);

#endif
