/* A file, gzipped or not, as blocks of UTF-8 text whose lines end in '\n'. */
#ifndef TABLE_SOURCE_H
#define TABLE_SOURCE_H

#include <elsewise/host.h>

typedef struct ew_source ew_source;

/* `encoding` is the user's, or NULL. Close the source whenever this sets it, even on failure. */
ew_status ew_source_open(const ew_host *host, const char *path, const char *encoding,
                         ew_source **source);
void ew_source_close(ew_source *source);

/* The next block, valid until the next call. Its length is 0 at the end of the file. */
ew_status ew_source_next(ew_source *source, const char **text, int64_t *length);

int64_t ew_count_byte(const char *text, int64_t length, char byte);

#endif
