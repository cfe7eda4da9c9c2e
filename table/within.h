/* Groups that confound and are too small to learn one by one, such as families. Given a group's
 * means of the treatment and the covariates, the group tells no more of which of its rows were
 * treated (Mundlak 1978; Arkhangelsky and Imbens 2024). So those means become features. */
#ifndef TABLE_WITHIN_H
#define TABLE_WITHIN_H

#include "table/intake.h"

#include <elsewise/dataset.h>

typedef struct {
    const char *name;
    const ew_column *column; /* NULL if several make the groups */
    ew_groups groups;        /* of all the table's rows */
    int64_t first_feature;
} ew_grouping;

typedef struct {
    int64_t count;
    ew_grouping *items;
} ew_groupings;

/* Makes the groupings of `within`, and takes each group that allows no comparison out of the
 * study. */
ew_status ew_keep_mixed_groups(const ew_host *host, ew_intake *intake, ew_groupings *groupings);

/* Adds their features to the end of the schema. */
ew_status ew_add_group_features(const ew_host *host, const ew_intake *intake,
                                ew_groupings groupings);

/* Fills those features, once the rows are encoded. */
ew_status ew_fill_group_features(const ew_host *host, const ew_intake *intake,
                                 ew_groupings groupings, const ew_data *data);

#endif
