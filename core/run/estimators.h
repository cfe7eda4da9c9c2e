/* Putting the pipeline's questions to its estimators. */
#ifndef CORE_RUN_ESTIMATORS_H
#define CORE_RUN_ESTIMATORS_H

#include "run/job.h"
#include "store/record.h"

/* Sets the job's design, once it has its data. */
ew_status choose_design(const ew_host *parent, run_job *job);

/* Refuses data that the job's design cannot serve. */
ew_status design_validate(const ew_host *host, const run_job *job);

/* Refuses estimators and nuisance models that cannot serve the job's data. */
ew_status estimators_validate(const ew_host *host, const run_job *job);

/* Puts the design's own outcome, if it has one, in the job's data. It is made once a replicate. */
ew_status restate_outcome(const ew_host *host, run_job *job);

/* Adds the answers, and the main estimator's effects, to the record. Those about the population are
 * made once a replicate. `model` is NULL if the run has none. */
ew_status estimators_run(const ew_host *host, const run_job *job, ew_judged *model,
                         run_record *record);

/* The estimator that gives the answer for the job's data, with that answer's quantity; or NULL. */
const labelled_component *main_estimator_of(const run_job *job, const char **quantity);

/* Asks that estimator alone. `given` is left as it is if there is none. */
ew_status main_estimator_run(const ew_host *host, const run_job *job, answer *given);

/* All that an estimator's answer depends on besides the data. The caller says how it is made. */
shared_work work_of_estimator(const run_job *job, const labelled_component *estimator);

#endif
