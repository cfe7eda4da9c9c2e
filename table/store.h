/* Filling a table's columns, a row of fields at a time. */
#ifndef TABLE_STORE_H
#define TABLE_STORE_H

#include "table/records.h"
#include "table/table.h"

typedef struct ew_store ew_store;

/* The columns' keeping must be set. Gives NULL if there is no memory. */
ew_store *ew_store_new(const ew_host *host, ew_table *table, int32_t decimal);

/* The record has a field for every column. */
ew_status ew_store_row(ew_store *store, const ew_record *record);
ew_status ew_store_finish(ew_store *store);

#endif
