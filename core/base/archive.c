#include "base/archive.h"

#include "base/need.h"

typedef struct {
    ew_archive archive;
    const ew_archive *whole;
    const char *prefix;
} part;

/* One letter over the limit, so that a name which was cut is refused. */
typedef struct {
    const ew_archive *whole;
    char name[LONGEST_ARRAY_NAME + 1];
} place;

static place locate(const ew_archive *archive, const char *name) {
    place found = {.whole = ((const part *)archive)->whole};
    snprintf(found.name, sizeof found.name, "%s/%s", ((const part *)archive)->prefix, name);
    return found;
}

static ew_status write_array(const ew_archive *archive, const char *name, uint32_t type,
                             int64_t count, const void *values) {
    const place at = locate(archive, name);
    return at.whole->write(at.whole, at.name, type, count, values);
}

static int64_t count_array(const ew_archive *archive, const char *name) {
    const place at = locate(archive, name);
    return at.whole->count(at.whole, at.name);
}

static ew_status read_array(const ew_archive *archive, const char *name, uint32_t type,
                            int64_t count, void *values) {
    const place at = locate(archive, name);
    return at.whole->read(at.whole, at.name, type, count, values);
}

const ew_archive *archive_part(const ew_host *host, const ew_archive *archive, const char *name) {
    part *made = archive && name ? EW_NEW(host, part, 1) : NULL;
    if (!made)
        return NULL;
    *made = (part){{sizeof(ew_archive), 0, write_array, count_array, read_array},
                   archive,
                   ew_format(host, "%s", name)};
    return made->prefix ? &made->archive : NULL;
}
