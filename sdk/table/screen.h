/* Spotting columns that should not be covariates as they are, and rows that are not independent. */
#ifndef SDK_TABLE_SCREEN_H
#define SDK_TABLE_SCREEN_H

#include "table/findings.h"
#include "table/groups.h"
#include "table/plan.h"

/* Reads and inspects each of `found->columns`, and fills in the rest. A stray number becomes a
 * missing one, with a warning. `clusters` are those that the user gave, if any. */
ew_status ew_screen(const ew_host *host, const ew_study_plan *plan, const ew_study *study,
                    const ew_groups *clusters, ew_findings *found);

#endif
