/* Deciding which of a table's rows a study can use, and telling the user of the others. */
#ifndef SDK_TABLE_USABLE_H
#define SDK_TABLE_USABLE_H

#include "table/plan.h"

/* Sets the study's `usable`, `unobserved`, `usable_count` and `left_out`, and reads the words in
 * its outcome. */
ew_status ew_find_usable_rows(const ew_host *host, const ew_study_plan *plan, ew_study *study);

#endif
