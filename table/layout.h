/* Finding a table's delimiter and header from the first lines of its file. */
#ifndef TABLE_LAYOUT_H
#define TABLE_LAYOUT_H

#include "table/records.h"
#include "table/table.h"

enum { EW_SAMPLE_RECORDS = 100 };

typedef struct {
    ew_delimiter delimiter;
    int64_t first_line; /* of the header, or of the data if there is no header */
    int64_t row_width;  /* the fields in most rows */
    int row_names;      /* rows start with a field that the header lacks, as R writes them */
} ew_layout;

/* `whole` says that `head` is all of the file. */
ew_status ew_find_layout(const ew_host *host, const ew_table_request *request, const char *head,
                         int64_t length, int whole, ew_layout *layout);

#endif
