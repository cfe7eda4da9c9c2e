/* The parts of run.json that describe a run, as against its results. */
#ifndef CORE_RUN_RECORD_H
#define CORE_RUN_RECORD_H

#include "run/run.h"

/* What was run: options, seeds, hashes and the data's shape. The scope keeps it. */
json_t *record_begin(const ew_host *host, const run_job *job);

/* Adds what the plugins said and recorded. */
void record_end(const ew_host *host, json_t *record);

#endif
