/* How a value varies within groups of rows, between them, and from each group to the next. */
#ifndef SDK_TABLE_VARIATION_H
#define SDK_TABLE_VARIATION_H

#include "table/groups.h"

/* Variances. Those of the groups' true means have the noise of their rows taken out. */
typedef struct {
    double within, between;
    double rough; /* what is left of `between` from one group to the next, as no trend explains */
    double between_surprise, rough_surprise; /* in standard deviations, if the groups were alike */
    int64_t jumps;                           /* neighbours whose means differ by over a half */
} ew_variation;

/* The groups with more than one row, in the order of their keys. */
typedef struct {
    ew_groups groups;
    int64_t count, rows, largest;
    int64_t *order;
    int32_t *sizes; /* of all the groups */
} ew_repeats;

/* `keys` has one for each row; it may be NULL. Takes over `groups`. */
ew_status ew_find_repeats(const ew_host *host, ew_groups groups, const double *keys,
                          ew_repeats *repeats);
void ew_release_repeats(const ew_host *host, const ew_repeats *repeats);

/* Needs two groups or more. */
ew_status ew_vary(const ew_host *host, const ew_repeats *repeats, const double *values,
                  ew_variation *variation);

#endif
