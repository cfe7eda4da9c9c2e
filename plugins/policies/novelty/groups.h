/* Microaggregation: rows give way to the means of groups of like rows. */
#ifndef NOVELTY_GROUPS_H
#define NOVELTY_GROUPS_H

#include <elsewise/host.h>

/* Fills `groups` with each point's group, from 0 to count / EW_LEAST_GROUP. Every group has that
 * many points, but for the last, which also takes those left over. */
ew_status group_points(const ew_host *host, const double *points, int64_t count, int64_t width,
                       int64_t *groups);

#endif
