/* Rows that were pasted twice, as against rows that are alike by chance. */
#ifndef SDK_TABLE_COPIES_H
#define SDK_TABLE_COPIES_H

#include "table/findings.h"
#include "table/sample.h"

/* Sets the design, unless it has people or groups that account for the likeness. */
ew_status ew_find_copies(const ew_host *host, const ew_sample *sample, ew_findings *found);

#endif
