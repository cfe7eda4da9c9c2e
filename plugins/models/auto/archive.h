/* Saving and loading. An array that an older save lacks leaves its step out. */
#ifndef AUTO_ARCHIVE_H
#define AUTO_ARCHIVE_H

#include <elsewise/model.h>

ew_status save_ensemble(const ew_host *host, const void *state, const ew_archive *archive);
ew_status load_ensemble(const ew_host *host, const void *chosen, const ew_schema *schema,
                        const ew_archive *archive, void **state);

#endif
