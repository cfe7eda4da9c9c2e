/* Rows that each stand for several people. */
#ifndef TABLE_COUNTS_H
#define TABLE_COUNTS_H

#include "table/table.h"

/* Gives the table a row for each person, so that splits, folds and intervals need know nothing of
 * counts. Messages and results keep the file's row numbers. */
ew_status ew_repeat_rows(const ew_host *host, ew_table *table, const char *counts);

#endif
