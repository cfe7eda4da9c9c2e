/* One run of a study, in its worker: from the data to its folder of results. */
#ifndef STUDY_PERFORM_H
#define STUDY_PERFORM_H

#include "run/job.h"
#include "study/plan.h"

#include <time.h>

typedef struct {
    run_job job;
    const study_entry *entry;
    const char *out;
    const struct timespec *distrust_before; /* for --force: nothing older than this is used again */
} study_run;

study_run study_run_of(const pipeline *study, const study_entry *entry, int64_t replicate,
                       const char *out);

/* Fails if the data's files have changed since the study was planned. */
ew_status study_run_load(const ew_host *host, study_run *run);

/* Loads the data, unless the run has it. Does nothing if the run is finished by the time that its
 * lock is had. */
ew_status study_run_perform(const ew_host *parent, study_run *run);

/* The path of a file of a finished run that is shorter than it was written, or NULL. */
const char *find_cut_file(const ew_host *host, const char *out, const char *run);

/* Whether the model in a run's folder is not the one that its record was written with. */
bool holds_foreign_model(const ew_host *host, const char *run);

#endif
