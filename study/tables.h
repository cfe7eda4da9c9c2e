/* The files at the top of a results folder. */
#ifndef STUDY_TABLES_H
#define STUDY_TABLES_H

#include "study/results.h"

/* Refuses if a table would replace a file of the user's. */
ew_status tables_check_folder(const ew_host *host, const char *out);

/* Writes study.json. If that changes it, the tables and the report go, so that a study which is
 * interrupted does not leave those of an earlier pipeline to be taken for its own. */
ew_status tables_begin(const ew_host *parent, const char *out, const manifest *plan);

/* Gathers the finished runs and writes every table; study.json too, unless `plan` is NULL. The
 * folder stays locked until the scope closes, so that the last command to finish sees every run. */
ew_status tables_build(const ew_host *host, const char *out, const manifest *plan,
                       study_results *results);

#endif
