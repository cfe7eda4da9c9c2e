/* The caller's frame, in place of a file. */
#ifndef TABLE_FRAME_H
#define TABLE_FRAME_H

#include "table/records.h"
#include "table/table.h"

/* Gives `sink` a record of the names, on line 0, and then each row on the line of its number. The
 * sink must make the table's columns from the first. */
ew_status ew_read_frame(const ew_host *host, ew_table *table, ew_record_sink *sink, void *context);

#endif
