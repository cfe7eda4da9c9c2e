/* Whether the files of a run belong together. */
#ifndef CORE_STORE_PARTS_H
#define CORE_STORE_PARTS_H

#include "store/record.h"

/* The members of a record that are looked at. */
#define PARTS_MEMBERS "hashes", "options", "seeds", "data", "bars"

/* Refuses if the folder `run`, whose record this is, holds the model of another fit. A model that
 * is missing or damaged is for its reader to refuse. */
ew_status check_model_belongs(const ew_host *host, const char *run, const json_t *record);

/* The same, and also if the run is of another study. */
ew_status check_parts(const ew_host *host, const manifest *study, const char *run,
                      const json_t *record);

#endif
