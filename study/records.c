#include "study/records.h"

#include "base/files.h"
#include "base/json.h"
#include "base/scope.h"
#include "store/parts.h"
#include "store/release1.h"

#include <string.h>

ew_status json_read_members(const ew_host *host, const char *path, const char *const *keys,
                            int64_t count, json_t **json) {
    char *text;
    int64_t size;
    EW_TRY(file_read(host, path, INT32_MAX, &text, &size));
    *json = json_keep(host, json_object());
    bool whole =
        size > 3 && strcmp(text + size - 3, "\n}\n") == 0 && strstr(text, "\n \"version\": ");
    for (int64_t i = 0; whole && i < count; i++) {
        /* No string holds a raw line end, so this can only be a member of the top level. */
        const char *opening = ew_format(host, "\n \"%s\": ", keys[i]);
        const char *found = strstr(text, opening);
        if (found)
            whole = json_object_set_new(*json, keys[i],
                                        json_loads(found + strlen(opening),
                                                   JSON_DECODE_ANY | JSON_DISABLE_EOF_CHECK,
                                                   NULL)) == 0;
    }
    host->release(host, text);
    return whole ? EW_OK : json_read(host, path, json);
}

ew_status record_read(const ew_host *host, const char *path, run_record *record) {
    json_t *json;
    EW_TRY(json_read(host, path, &json));
    EW_TRY(record_from_json(host, path, json, record));
    return answers_from_release1(host, json, record);
}

ew_status record_read_identity(const ew_host *host, const char *run, json_t **record) {
    static const char *const members[] = {PARTS_MEMBERS};
    return json_read_members(host, path_join(host, run, RECORD_FILE), members, EW_COUNT(members),
                             record);
}
