#include "study/records.h"

#include "base/files.h"
#include "base/json.h"
#include "base/scope.h"
#include "store/parts.h"

#include <string.h>

ew_status json_read_members(const ew_host *host, const char *path, const char *const *keys,
                            int64_t count, json_t **json) {
    char *text;
    int64_t size;
    EW_TRY(file_read(host, path, INT32_MAX, &text, &size));
    const bool as_written =
        size > 3 && strcmp(text + size - 3, "\n}\n") == 0 && strstr(text, "\n \"version\": ");
    char *wanted = NEED(NEW(host, char, size + 2)), *end = wanted;
    for (int64_t i = 0; as_written && i < count; i++) {
        /* No string holds a raw line end, so this can only be a member of the top level. */
        const char *found = strstr(text, NEED(ew_format(host, "\n \"%s\": ", keys[i])));
        const char *next = found ? strstr(found, ",\n \"") : NULL;
        if (found)
            end = mempcpy(stpcpy(end, end == wanted ? "{" : ","), found,
                          (next ? next : text + size - 3) - found);
    }
    *end++ = '}';
    EW_TRY(json_parse(host, wanted, end - wanted, json));
    host->release(host, wanted);
    host->release(host, text);
    return *json ? EW_OK : json_read(host, path, json);
}

ew_status record_read_identity(const ew_host *host, const char *run, json_t **record) {
    static const char *const members[] = {PARTS_MEMBERS};
    return json_read_members(host, NEED(path_join(host, run, RECORD_FILE)), members,
                             EW_COUNT(members), record);
}
