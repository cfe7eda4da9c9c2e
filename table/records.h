/* Splitting text into records of fields, with libcsv. */
#ifndef TABLE_RECORDS_H
#define TABLE_RECORDS_H

#include <elsewise/host.h>

enum { EW_LONGEST_FIELD = 1 << 20, EW_MOST_FIELDS = 100000 };

typedef struct {
    int64_t line;          /* where it starts, from 1 */
    int64_t count;         /* of fields */
    int64_t extent;        /* the same, without the empty ones at the end */
    int64_t blanks;        /* blank records just above it */
    char *const *fields;   /* without quotes or padding */
    const double *numbers; /* for the fields that are NULL, in a row that never was text */
} ew_record;

/* Takes each record that is not blank. Any status but EW_OK ends the splitting. */
typedef ew_status ew_record_sink(void *context, const ew_record *record);

typedef struct ew_splitter ew_splitter;

typedef struct {
    char letter;
    int in_runs; /* several in a row count as one */
} ew_delimiter;

/* With no `path`, the splitter does not tell the user why it refuses the text. Gives NULL if there
 * is no memory. */
ew_splitter *ew_splitter_new(const ew_host *host, const char *path, ew_delimiter delimiter,
                             ew_record_sink *sink, void *context);
void ew_splitter_free(ew_splitter *splitter);

/* Takes text as ew_source gives it. A length of 0 marks the end. */
ew_status ew_split_text(ew_splitter *splitter, const char *text, int64_t length);

#endif
