/* Two columns that give away the outcome or the treatment together, though neither does so alone:
 * a change, a total, a ratio, or the days between two dates. */
#ifndef SDK_TABLE_PAIRS_H
#define SDK_TABLE_PAIRS_H

#include "table/leaks.h"

/* Looks at the columns that have no flaw yet. */
ew_status ew_find_leaking_pairs(const ew_host *host, const ew_leak_search *search,
                                ew_findings *found);

#endif
