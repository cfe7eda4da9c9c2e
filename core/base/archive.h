/* Keeping one state's arrays apart from another's. */
#ifndef BASE_ARCHIVE_H
#define BASE_ARCHIVE_H

#include <elsewise/archive.h>

enum { LONGEST_ARRAY_NAME = 1024 };

/* The arrays of `archive` whose names begin with "<name>/". Passes NULL on. */
const ew_archive *archive_part(const ew_host *host, const ew_archive *archive, const char *name);

#endif
