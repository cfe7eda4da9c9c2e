/* Reading runs' records by the thousand. */
#ifndef STUDY_RECORDS_H
#define STUDY_RECORDS_H

#include "store/record.h"

/* As json_read, for a caller that needs only some members. Where the file is laid out as Elsewise
 * wrote it, the others are not parsed, which is most of the time of a large study's tables. */
ew_status json_read_members(const ew_host *host, const char *path, const char *const *keys,
                            int64_t count, json_t **json);

/* The members of the record in the folder `run` that say which files belong with it. */
ew_status record_read_identity(const ew_host *host, const char *run, json_t **record);

#endif
