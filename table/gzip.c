#include "table/gzip.h"

#include <errno.h>
#include <string.h>

static ew_status unreadable(const ew_host *host, const char *path) {
    return EW_REFUSE(host, "cannot read %s: %s; check the path", path, strerror(errno));
}

ew_status ew_gzip_open(const ew_host *host, const char *path, gzFile *file) {
    *file = gzopen(path, "rbe");
    return *file ? EW_OK : unreadable(host, path);
}

ew_status ew_gzip_read(const ew_host *host, const char *path, gzFile file, void *bytes,
                       int64_t wanted, int64_t *got) {
    *got = (int64_t)gzfread(bytes, 1, wanted, file);
    int error;
    gzerror(file, &error);
    if (error == Z_ERRNO)
        return unreadable(host, path);
    if (error != Z_OK)
        return EW_REFUSE(host, "%s: the gzip data is %s; copy or download the file again", path,
                         error == Z_BUF_ERROR ? "cut short" : "damaged");
    return EW_OK;
}
