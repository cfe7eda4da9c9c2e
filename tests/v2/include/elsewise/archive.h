/* Named arrays in a model file. The host adds the schema, the options and a checksum. */
#ifndef ELSEWISE_ARCHIVE_H
#define ELSEWISE_ARCHIVE_H

#include <elsewise/host.h>

#ifdef __cplusplus
extern "C" {
#endif

enum { EW_U8 = 1, EW_I32 = 2, EW_I64 = 3, EW_F32 = 4, EW_F64 = 5 };

typedef struct ew_archive ew_archive;

struct ew_archive {
    uint32_t size;
    uint32_t reserved;

    /* In `save`: copies `count` values. Names are private to the state being saved. */
    ew_status (*write)(const ew_archive *archive, const char *name, uint32_t type, int64_t count,
                       const void *values);

    /* In `load`: how many values an array has, or -1 if there is no such array. */
    int64_t (*count)(const ew_archive *archive, const char *name);

    /* In `load`: copies an array out, and refuses the file unless name, type and count all match.
     * The values themselves come from a file: check any that serve as a size or an index. */
    ew_status (*read)(const ew_archive *archive, const char *name, uint32_t type, int64_t count,
                      void *values);
};

#ifdef __cplusplus
}
#endif

#endif
