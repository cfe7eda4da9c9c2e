#include "folder.h"

#include <dirent.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include <elsewise/sdk/memory.h>

static int by_version(const void *first, const void *second) {
    return strverscmp(*(const char *const *)first, *(const char *const *)second);
}

static ew_status list_matches(const ew_host *host, const char *folder, DIR *directory,
                              const char *pattern, ew_texts *paths) {
    const char **items = NULL;
    int64_t count = 0, room = 0;
    EW_TRY(ew_reserve(host, &items, &room, 1, sizeof *items));
    for (const struct dirent *entry; directory && (entry = readdir(directory));) {
        if (fnmatch(pattern, entry->d_name, FNM_PERIOD) != 0)
            continue;
        EW_TRY(ew_reserve(host, &items, &room, count + 2, sizeof *items));
        items[count] = ew_format(host, "%s/%s", folder, entry->d_name);
        if (!items[count++])
            return EW_FAILED;
    }
    qsort(items, count, sizeof *items, by_version);
    *paths = (ew_texts){count, items};
    return EW_OK;
}

ew_status ew_list_files(const ew_host *host, const char *folder, const char *pattern,
                        ew_texts *paths) {
    DIR *directory = opendir(folder);
    const ew_status status = list_matches(host, folder, directory, pattern, paths);
    if (directory)
        closedir(directory);
    return status;
}
