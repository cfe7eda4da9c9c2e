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

/* A power of two that no token of the text reaches. */
static int64_t token_limit(const char *text, int64_t size) {
    int64_t limit = 64;
    for (int64_t i = 0, start = 0; i < size; i += 1 + (text[i] == '\\')) {
        limit *= i - start + 4 < limit ? 1 : 2;
        start = text[i] == '"' ? i : start;
    }
    return limit;
}

/* jansson's lexer crashes if its buffer cannot grow, except amid plain letters. So it first reads a
 * string of those that is longer than any token, with room just seen to be there. A lack of memory
 * then shows in errno; only twice counts, since malloc may also set it on the way to success. */
ew_status json_parse(const ew_host *host, const char *text, int64_t size, json_t **json) {
    const int64_t padding = token_limit(text, size), length = padding + size + 5;
    char *padded = memset(NEED(NEW(host, char, length)), ' ', length);
    padded[0] = '[', padded[1] = padded[padding + 2] = '"';
    padded[padding + 3] = ',', padded[length - 1] = ']';
    memcpy(padded + padding + 4, text, size);
    for (int attempt = 0; attempt < 2; attempt++) {
        host->release(host, NEED(NEW(host, char, 4 * padding)));
        errno = 0;
        json_t *pair = json_loadb(padded, length, 0, NULL);
        const bool sound = errno != ENOMEM;
        *json = sound && json_array_size(pair) == 2 && json_is_object(json_array_get(pair, 1))
                    ? json_incref(json_array_get(pair, 1))
                    : NULL;
        json_decref(pair);
        if (sound) {
            host->release(host, padded);
            return !*json || json_keep(host, *json) ? EW_OK : EW_FAILED;
        }
    }
    return fail_for_memory(host);
}

ew_status json_read(const ew_host *host, const char *path, json_t **json) {
    char *text;
    int64_t size;
    EW_TRY(file_read(host, path, INT32_MAX / 4, &text, &size));
    EW_TRY(json_parse(host, text, size, json));
    host->release(host, text);
    return *json ? EW_OK
                 : EW_REFUSE(host, "%s: the file is damaged; delete it and run again", path);
}
