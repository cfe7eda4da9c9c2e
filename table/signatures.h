/* Files that are not tables of text, known by their first bytes. */
#ifndef TABLE_SIGNATURES_H
#define TABLE_SIGNATURES_H

#include <stdint.h>

/* What the file is and how to read it, to follow "PATH is "; NULL if it may be a table. */
const char *ew_other_format(const char *start, int64_t length);

#endif
