/* Conveniences over jansson. */
#ifndef CORE_BASE_JSON_H
#define CORE_BASE_JSON_H

#include <elsewise/host.h>
#include <jansson.h>
#include <stdbool.h>

/* A new string, with '?' for bytes that are not UTF-8; null for NULL. */
json_t *json_text(const char *text);

/* A member's value; "" or 0 if it is absent or of another type. */
const char *json_text_at(const json_t *object, const char *key);
double json_number_at(const json_t *object, const char *key);

/* Appends a reference to `item` unless the array has its equal, and says whether it did. */
bool json_append_distinct(json_t *array, json_t *item);

/* As text in the scope's memory. */
const char *json_print(const ew_host *host, const json_t *json, size_t flags);

/* The scope keeps the result. A file that is missing or is no JSON object is bad input. */
ew_status json_read(const ew_host *host, const char *path, json_t **json);

/* The same for a caller that needs only some members. Where the file is laid out as by
 * JSON_INDENT(1), the others are not parsed, which is most of the time of a large study's tables.
 */
ew_status json_read_members(const ew_host *host, const char *path, const char *const *keys,
                            int64_t count, json_t **json);

#endif
