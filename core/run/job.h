/* One run: a model's variant, or none, on one replicate of the data. */
#ifndef CORE_RUN_JOB_H
#define CORE_RUN_JOB_H

#include "base/remarks.h"
#include "run/screening.h"
#include "store/tensors.h"

typedef struct run_job run_job;

/* Work that all runs on a replicate's data share. */
typedef struct shared_work {
    const char *name;
    const ew_component *parts[3]; /* what it depends on besides the data, with `digest` */
    uint64_t digest;
    ew_status (*make)(const ew_host *host, const void *context, tensor_file *file);
    const void *context;
} shared_work;

struct run_job {
    const pipeline *pipeline;
    const char *label, *variant;
    const ew_component *dataset, *model, *sampler; /* the last two are NULL without a model */
    int64_t replicate;
    bool shares_screening; /* through `fetch`, which a study can serve once its folder exists */

    const ew_data *data;              /* these five are from run_load */
    const labelled_component *design; /* or NULL */
    screening screened;
    remarks data_notes;
    double load_seconds;

    /* Once the design has restated the outcome in `data`: the data that it alone still sees. */
    const ew_data *as_loaded;

    /* A model file with the same data, model, sampler and seed, whose fit then serves; or NULL. */
    const tensor_file *earlier_fit;

    /* The owner's cache: gives the file that shared_make made for equal work, or has it made. */
    ew_status (*fetch)(const ew_host *host, const run_job *job, const shared_work *work,
                       const tensor_file **file);

    /* Optional: keeps an estimator's table, and gives the place for the record. */
    ew_status (*keep_table)(const ew_host *host, const run_job *job, const ew_frame *lines,
                            const char **place);
    void *owner;
};

/* The work's notes go into its file, and from there to every run that uses it. */
ew_status shared_make(const ew_host *host, const shared_work *work, const tensor_file **result);
ew_status once_a_replicate(const ew_host *host, const run_job *job, const shared_work *work,
                           const tensor_file **file);

/* A cache for a job to own, with fetch_from_memory as its `fetch`. */
typedef struct {
    const ew_host *host;
    LIST_OF(struct finished_work) finished;
} memory_cache;

ew_status fetch_from_memory(const ew_host *host, const run_job *job, const shared_work *work,
                            const tensor_file **file);

/* A copy of one array of doubles. */
ew_status shared_numbers(const ew_host *host, const tensor_file *file, const char *name,
                         int64_t count, const double **numbers);

#endif
