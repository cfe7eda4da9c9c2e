#include "base/json.h"

#include "base/files.h"
#include "base/scope.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

static void drop(void *json) {
    json_decref(json);
}

json_t *json_keep(const ew_host *host, json_t *json) {
    return (json ? scope_defer(host, drop, json) : fail_for_memory(host)) == EW_OK ? json : NULL;
}

json_t *json_text(const char *text) {
    errno = 0;
    json_t *json = text ? json_string(text) : json_null();
    char *copy = json || !text || errno == ENOMEM ? NULL : strdup(text);
    if (!copy)
        return json;
    for (char *c = copy; *c; c++)
        if ((unsigned char)*c >= 0x80)
            *c = '?';
    json = json_string(copy);
    free(copy);
    return json;
}

static json_t *unless_failed(json_t *json, int failed) {
    if (failed)
        json_decref(json);
    return failed ? NULL : json;
}

json_t *json_with(json_t *object, const char *key, json_t *value) {
    json_t *name = json_text(key);
    const int failed = json_object_set_new_nocheck(object, json_string_value(name), value);
    json_decref(name);
    return unless_failed(object, failed);
}

json_t *json_with_item(json_t *array, json_t *value) {
    return unless_failed(array, json_array_append_new(array, value));
}

ew_status json_put(const ew_host *host, json_t *object, const char *key, json_t *value) {
    json_t *same = json_with(json_incref(object), key, value);
    json_decref(same);
    return same ? EW_OK : fail_for_memory(host);
}

ew_status json_merge(const ew_host *host, json_t *object, json_t *from) {
    return json_object_update_recursive(object, from) == 0 ? EW_OK : fail_for_memory(host);
}

const char *json_text_at(const json_t *object, const char *key) {
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

double json_number_at(const json_t *object, const char *key) {
    return json_number_value(json_object_get(object, key));
}

const char *json_print(const ew_host *host, const json_t *json, size_t flags) {
    const size_t length = json_dumpb(json, NULL, 0, flags | JSON_ENCODE_ANY);
    char *text = NEW(host, char, (int64_t)length + 1);
    if (text && length > 0 && json_dumpb(json, text, length, flags | JSON_ENCODE_ANY) == length)
        return text;
    fail_for_memory(host);
    return NULL;
}

ew_status json_write(const ew_host *host, FILE *file, const void *json) {
    fprintf(file, "%s\n", NEED(json_print(host, json, JSON_INDENT(1) | JSON_REAL_PRECISION(15))));
    return EW_OK;
}

/* Without memory jansson may drop letters and say nothing, so errno has to tell. Since malloc can
 * also set it on the way to success, only a second time counts. */
ew_status json_parse(const ew_host *host, const char *text, int64_t size, json_t **json) {
    for (int attempt = 0; attempt < 2; attempt++) {
        errno = 0;
        json_t *parsed = json_loadb(text, size, 0, NULL);
        const bool sound = errno != ENOMEM;
        *json = sound && json_is_object(parsed) ? NEED(json_keep(host, parsed)) : NULL;
        if (!*json)
            json_decref(parsed);
        if (sound)
            return EW_OK;
    }
    return fail_for_memory(host);
}

ew_status json_read(const ew_host *host, const char *path, json_t **json) {
    char *text;
    int64_t size;
    EW_TRY(file_read(host, path, INT32_MAX, &text, &size));
    EW_TRY(json_parse(host, text, size, json));
    host->release(host, text);
    return *json ? EW_OK
                 : EW_REFUSE(host, "%s: the file is damaged; delete it and run again", path);
}
