/* Reading a file that may be gzipped. */
#ifndef TABLE_GZIP_H
#define TABLE_GZIP_H

#include <elsewise/host.h>
#include <zlib.h>

/* The caller ends with gzclose. */
ew_status ew_gzip_open(const ew_host *host, const char *path, gzFile *file);

/* Gets fewer bytes than `wanted` only at the end of the file. */
ew_status ew_gzip_read(const ew_host *host, const char *path, gzFile file, void *bytes,
                       int64_t wanted, int64_t *got);

#endif
