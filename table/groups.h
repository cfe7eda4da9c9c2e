/* Numbering the groups of rows that hold the same values, however many there are. */
#ifndef TABLE_GROUPS_H
#define TABLE_GROUPS_H

#include "table/table.h"

/* Starts with only `rows` and `row_count` set, as one group. */
typedef struct {
    const int64_t *rows; /* of the table; NULL for all */
    int64_t row_count;
    int64_t count;
    int32_t *of_row; /* for each of `rows`: from 0, in the order that groups first appear */
} ew_groups;

/* Whether it holds ids that a machine made, such as 0035g00000XaFz, which case alone may tell
 * apart. People seldom type a capital within a word. */
int ew_case_matters(const ew_column *column);

/* Divides each group by the column's values. Text matches whatever its case, unless that matters,
 * and empty cells match each other. */
ew_status ew_divide_groups(const ew_host *host, const ew_column *column, ew_groups *groups);

/* Gives each row without a value a group of its own, since nothing ties it to another. */
void ew_single_out_missing(const ew_column *column, ew_groups *groups);

#endif
