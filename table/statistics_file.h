/* Stata, SPSS and SAS files, through ReadStat. */
#ifndef TABLE_STATISTICS_FILE_H
#define TABLE_STATISTICS_FILE_H

#include "table/records.h"
#include "table/table.h"

/* By the end of its name. */
int ew_is_statistics_file(const char *path);

/* Gives `sink` a record of the names, on line 0, and then each row on the line of its number. The
 * sink must make the table's columns from the first; they get their labels at the end. */
ew_status ew_read_statistics_file(const ew_host *host, ew_table *table, const char *encoding,
                                  ew_record_sink *sink, void *context);

#endif
