#include "base/json.h"

#include "base/files.h"
#include "base/scope.h"

#include <stdlib.h>
#include <string.h>

json_t *json_text(const char *text) {
    if (!text)
        return json_null();
    json_t *json = json_string(text);
    char *copy = json ? NULL : strdup(text);
    if (!copy)
        return json;
    for (char *c = copy; *c; c++)
        if ((unsigned char)*c >= 0x80)
            *c = '?';
    json = json_string(copy);
    free(copy);
    return json;
}

const char *json_text_at(const json_t *object, const char *key) {
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

double json_number_at(const json_t *object, const char *key) {
    return json_number_value(json_object_get(object, key));
}

bool json_append_distinct(json_t *array, json_t *item) {
    for (size_t i = 0; i < json_array_size(array); i++)
        if (json_equal(json_array_get(array, i), item))
            return false;
    return json_array_append(array, item) == 0;
}

const char *json_print(const ew_host *host, const json_t *json, size_t flags) {
    const size_t length = json_dumpb(json, NULL, 0, flags | JSON_ENCODE_ANY);
    char *text = NEW(host, char, (int64_t)length + 1);
    json_dumpb(json, text, length, flags | JSON_ENCODE_ANY);
    return text;
}

ew_status json_read(const ew_host *host, const char *path, json_t **json) {
    char *text;
    int64_t size;
    EW_TRY(file_read(host, path, INT32_MAX, &text, &size));
    json_error_t error;
    *json = scope_keep(host, json_loadb(text, size, 0, &error));
    host->release(host, text);
    if (!json_is_object(*json))
        return EW_REFUSE(host, "%s:%d: the file is damaged (%s); delete it and run again", path,
                         error.line, *json ? "not a JSON object" : error.text);
    return EW_OK;
}

ew_status json_read_members(const ew_host *host, const char *path, const char *const *keys,
                            int64_t count, json_t **json) {
    char *text;
    int64_t size;
    EW_TRY(file_read(host, path, INT32_MAX, &text, &size));
    *json = scope_keep(host, json_object());
    bool whole = size > 3 && strcmp(text + size - 3, "\n}\n") == 0;
    for (int64_t i = 0; whole && i < count; i++) {
        /* No string holds a raw line end, so this can only be a member of the top level. */
        const char *opening = scope_format(host, "\n \"%s\": ", keys[i]);
        const char *found = strstr(text, opening);
        json_t *value = found ? json_loads(found + strlen(opening),
                                           JSON_DECODE_ANY | JSON_DISABLE_EOF_CHECK, NULL)
                              : NULL;
        whole = json_object_set_new(*json, keys[i], value) == 0;
    }
    host->release(host, text);
    return whole ? EW_OK : json_read(host, path, json);
}
