/* Deciding which of a table's rows a study can use, and telling the user of the others. */
#ifndef TABLE_USABLE_H
#define TABLE_USABLE_H

#include "table/plan.h"

/* Sets the study's `usable`, `unobserved`, `usable_count` and `left_out`, and reads the words in
 * its outcome. */
ew_status ew_find_usable_rows(const ew_host *host, const ew_study_plan *plan, ew_study *study);

void ew_leave_out(ew_study *study, int64_t row);

/* After an option has left rows out: refuses if too few remain, and otherwise keeps the sentence on
 * whom the answer is then about. NULL for that means no memory. */
ew_status ew_narrow_study(const ew_host *host, ew_study *study, const char *option,
                          const char *caveat);

#endif
