/* Numbering the groups of rows that hold the same values, however many there are. */
#ifndef SDK_TABLE_GROUPS_H
#define SDK_TABLE_GROUPS_H

#include "table/table.h"

/* Starts zeroed, as one group of all the rows. */
typedef struct {
    int64_t count;
    int32_t *of_row; /* from 0, in the order that groups first appear; -1 for a row not chosen */
} ew_groups;

/* Divides each group by the column's values. Text matches whatever its case, and empty cells match
 * each other. */
ew_status ew_divide_groups(const ew_host *host, const ew_column *column, const uint8_t *chosen,
                           ew_groups *groups);

#endif
