/* Seeing how a table's rows are grouped: a treatment given by village, a person with several rows,
 * or whole numbers that are labels. */
#ifndef SDK_TABLE_DESIGN_H
#define SDK_TABLE_DESIGN_H

#include "table/findings.h"
#include "table/groups.h"
#include "table/sample.h"

/* The sample keeps the file's order. With clusters from the user, no others are proposed. */
ew_status ew_find_design(const ew_host *host, const ew_sample *sample, const ew_groups *clusters,
                         ew_findings *found);

#endif
