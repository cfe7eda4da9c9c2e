/* A results folder, of a study or of a saved fit: its locks, and the files at its top, which
 * replace only what Elsewise wrote. Its bookkeeping lives in the hidden folder .elsewise. */
#ifndef CORE_STORE_FOLDER_H
#define CORE_STORE_FOLDER_H

#include "base/files.h"
#include "base/list.h"

/* Whoever changes study.json, or what is made from it, holds this lock. */
#define MANIFEST_LOCK "tables"

/* The set of the estimators' own tables, for folder_retract_others. */
#define ESTIMATOR_TABLES "tables"

/* The tables and the report that every folder gets. */
extern const text_list derived_files;

/* Makes the folder and its bookkeeping. */
ew_status folder_make_areas(const ew_host *host, const char *out);

/* `area` is "partial", "written", "failed" or "shared". NULL without memory. */
const char *private_path(const ew_host *host, const char *out, const char *area, const char *name);

/* Named locks, across processes and machines. Each is held until the scope closes. The first waits
 * for it, and the second fails if it is taken. */
ew_status folder_lock(const ew_host *host, const char *out, const char *name);
ew_status folder_try_lock(const ew_host *host, const char *out, const char *name);

/* Shares MANIFEST_LOCK with other readers, if the folder has locks. It writes nothing. */
ew_status folder_lock_to_read(const ew_host *host, const char *out);

/* A short text in the bookkeeping. One that is missing or unreadable is NULL. */
ew_status note_read(const ew_host *host, const char *path, const char **text);
ew_status note_write(const ew_host *host, const char *path, const char *text);

/* Folds a file's content into the digest so far. */
ew_status digest_file(const ew_host *host, const char *path, uint64_t *digest);

/* Refuses if `name` exists and is not as Elsewise last left it. */
ew_status folder_check_ours(const ew_host *parent, const char *out, const char *name);

/* Writes a file at the top of the folder, in one step and under the same condition. The second is
 * for a file with a line for each person, which it closes to other users. */
ew_status folder_publish(const ew_host *parent, const char *out, const char *name,
                         file_writer *writer, const void *context);
ew_status folder_publish_private(const ew_host *parent, const char *out, const char *name,
                                 file_writer *writer, const void *context);

/* Removes a file that was published, unless it has been edited. */
ew_status folder_retract(const ew_host *host, const char *out, const char *name);

/* For a set of files that come and go: retracts those of the set's last call that `names` lacks. */
ew_status folder_retract_others(const ew_host *host, const char *out, const char *set,
                                text_list names);

/* Retracts all that was made from study.json, which is about to change. */
ew_status folder_retract_derived(const ew_host *host, const char *out);

#endif
