/* Effects within the parts into which one column divides the held-out rows. */
#ifndef CORE_ANALYSIS_SUBGROUPS_H
#define CORE_ANALYSIS_SUBGROUPS_H

#include "run/metrics.h"

/* A new array: the column's commonest levels, or the thirds of a number. Each has its rows and, for
 * each effect, the mean prediction and the AIPW estimate with its standard error. `scored` needs
 * its `robust_scores`. */
json_t *describe_subgroups(const ew_host *host, const scored_split *scored, const char *column);

#endif
