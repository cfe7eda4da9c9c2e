/* Release 1 had no estimators, and kept its analysis in members of its own. */
#ifndef STUDY_RELEASE1_H
#define STUDY_RELEASE1_H

#include "store/record.h"

/* Fills the answers of a record that was read from `json`, a whole run.json of release 1, with what
 * today's estimators would have given. */
void answers_from_release1(const ew_host *host, const json_t *json, run_record *record);

#endif
