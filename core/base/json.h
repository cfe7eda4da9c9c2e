/* Conveniences over jansson, whose functions pass a lack of memory on as NULL. */
#ifndef CORE_BASE_JSON_H
#define CORE_BASE_JSON_H

#include <elsewise/host.h>
#include <jansson.h>

/* The scope takes over one reference. NULL counts as a lack of memory. */
json_t *json_keep(const ew_host *host, json_t *json);

/* A new string, with '?' for bytes that are not UTF-8; null for NULL. */
json_t *json_text(const char *text);

/* Both take over `value`. Without memory they free all and give NULL, so calls can be chained. */
json_t *json_with(json_t *object, const char *key, json_t *value);
json_t *json_with_item(json_t *array, json_t *value);

/* Sets a member of an object that someone else owns, and takes over `value`. */
ew_status json_put(const ew_host *host, json_t *object, const char *key, json_t *value);

/* Adds the members of `from`, and joins those that are objects in both. */
ew_status json_merge(const ew_host *host, json_t *object, json_t *from);

/* A member's value; "" or 0 if it is absent or of another type. */
const char *json_text_at(const json_t *object, const char *key);
double json_number_at(const json_t *object, const char *key);

/* As text in the scope's memory. */
const char *json_print(const ew_host *host, const json_t *json, size_t flags);

/* A file_writer whose context is JSON. */
ew_status json_write(const ew_host *host, FILE *file, const void *json);

/* The scope keeps the result, which is NULL if the text is no JSON object. */
ew_status json_parse(const ew_host *host, const char *text, int64_t size, json_t **json);

/* The same from a file. One that is missing or is no JSON object is bad input. */
ew_status json_read(const ew_host *host, const char *path, json_t **json);

#endif
