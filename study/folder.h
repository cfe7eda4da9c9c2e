/* The results folder: locks, runs that appear whole or not at all, and files that replace only what
 * Elsewise wrote. Its bookkeeping lives in the hidden folder .elsewise. */
#ifndef STUDY_FOLDER_H
#define STUDY_FOLDER_H

#include "basics/files.h"
#include "store/record.h"

/* Makes the folder and its bookkeeping. Failing that is bad input. */
ew_status folder_prepare(const ew_host *host, const char *out);

/* `area` is "partial", "written", "failed" or "shared". */
const char *private_path(const ew_host *host, const char *out, const char *area, const char *name);

/* Waits for the named lock, across processes and machines. It is held until the scope closes. */
ew_status folder_lock(const ew_host *host, const char *out, const char *name);

/* Refuses if `name` exists and is not as Elsewise last left it. */
ew_status folder_check_ours(const ew_host *host, const char *out, const char *name);

/* Writes a file at the top of the folder, in one step and under the same condition. */
ew_status folder_publish(const ew_host *host, const char *out, const char *name,
                         file_writer *writer, const void *context);

/* Removes a file that was published, unless it has been edited. */
void folder_retract(const ew_host *host, const char *out, const char *name);

/* For a set of files that come and go: retracts those of the set's last call that `names` lacks. */
ew_status folder_retract_others(const ew_host *host, const char *out, const char *set,
                                text_list names);

bool run_is_finished(const ew_host *host, const char *out, const char *run);

/* Under the run's lock: an empty folder to write in, then the step that makes it the run's. */
ew_status run_stage(const ew_host *host, const char *out, const char *run, const char **staging);
ew_status run_publish(const ew_host *host, const char *out, const char *run);

/* Keeps the cause for the tables, if the disk allows, and clears away what the run left. */
void run_record_failure(const ew_host *host, const char *out, const char *run, const char *cause);

/* The cause of the run's last failure, or NULL. */
const char *run_failure(const ew_host *host, const char *out, const char *run);

#endif
