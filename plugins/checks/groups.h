/* Numbering the groups of rows that hold the same values. */
#ifndef CHECKS_GROUPS_H
#define CHECKS_GROUPS_H

#include "check.h"

/* Starts with only `row_count` set, as one group. */
typedef struct {
    int64_t row_count, count;
    int32_t *of_row; /* from 0, in the order that groups first appear */
} grouping;

/* Divides each group by the values, one for each row. Missing ones match each other. */
ew_status divide_groups(const ew_host *host, const double *values, grouping *groups);

/* The groups of one column, in which a row without a value stands alone. */
ew_status group_by(const ew_host *host, const double *values, int64_t count, grouping *groups);

/* The share of the rows whose group has one value of `treatments`, and the count of the others. */
ew_status share_unmixed(const ew_host *host, const grouping *groups, const double *treatments,
                        double *share, int64_t *mixed_count);

#endif
