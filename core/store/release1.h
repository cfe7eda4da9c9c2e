/* Release 1 had no estimators, and kept its analysis in members of its own. */
#ifndef CORE_STORE_RELEASE1_H
#define CORE_STORE_RELEASE1_H

#include "store/record.h"

/* Fills the answers of a record that was read from `json`, a whole run.json, with what today's
 * estimators would have given. A record of a later release is left as it is. */
ew_status answers_from_release1(const ew_host *host, const json_t *json, run_record *record);

#endif
