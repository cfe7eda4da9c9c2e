/* A study's runs in its results folder, each of which appears whole or not at all. */
#ifndef STUDY_FOLDER_H
#define STUDY_FOLDER_H

#include "store/folder.h"
#include "store/record.h"

/* Makes the folder and its bookkeeping. Failing that is bad input. */
ew_status folder_prepare(const ew_host *host, const char *out);

bool run_is_finished(const ew_host *host, const char *out, const char *run);

/* Under the run's lock: an empty folder to write in, then the step that makes it the run's. */
ew_status run_stage(const ew_host *host, const char *out, const char *run, const char **staging);
ew_status run_publish(const ew_host *host, const char *out, const char *run);

/* Keeps the cause for the tables, if the disk allows, and clears away what the run left. */
void run_record_failure(const ew_host *host, const char *out, const char *run, const char *cause);

#endif
