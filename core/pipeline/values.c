#include "pipeline/values.h"

#include "base/files.h"
#include "base/json.h"
#include "base/list.h"
#include "base/scope.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

const char *resolve_path(const resolver *from, const node *path) {
    if (!from->folder)
        return path->text;
    const char *joined = path_join(from->host, from->folder, path->text);
    if (!joined)
        return NULL;
    const bool typed_here =
        path->from_command_line && !path_exists(joined) && path_exists(path->text);
    return path_absolute(from->host, typed_here ? path->text : joined);
}

static ew_status refuse(const resolver *from, const ew_option *option, const node *value,
                        const char *expected) {
    const char *given = value->kind == NODE_LIST ? "a list (to try several values, use `sweep`)"
                        : !value->text           ? "a map"
                                                 : ew_format(from->host, "'%s'", value->text);
    return EW_REFUSE(from->host, "%s: '%s' must be %s, not %s", value->place, option->name,
                     NEED(expected), NEED(given));
}

/* The index of `word` among "a|b|c", or -1. */
static int32_t find_word(const char *words, const char *word) {
    for (int32_t index = 0; words && word; index++) {
        const size_t length = strcspn(words, "|");
        if (length == strlen(word) && strncasecmp(words, word, length) == 0)
            return index;
        words = words[length] ? words + length + 1 : NULL;
    }
    return -1;
}

/* A choice that starts with "off|on" takes every spelling of a switch for those two. */
static ew_status read_word(const resolver *from, const ew_option *option, const node *value,
                           int32_t *member) {
    const bool is_switch = option->type == EW_OPTION_SWITCH;
    const int32_t spelling = is_switch || strncmp(option->choices, "off|on|", 7) == 0
                                 ? find_word("false|true|off|on|no|yes|0|1", value->text)
                                 : -1;
    *member = spelling >= 0 ? spelling % 2 : find_word(option->choices, value->text);
    if (*member < 0)
        return refuse(from, option, value,
                      is_switch ? "on or off"
                                : ew_format(from->host, "one of %s", option->choices));
    return EW_OK;
}

static ew_status read_number(const resolver *from, const ew_option *option, const node *value,
                             void *member) {
    const bool whole = option->type == EW_OPTION_INTEGER, bounded = option->low || option->high;
    const char *text = value->text ? value->text : "";
    char *end;
    const double number = strtod(text, &end);
    if (end == text || *end || !isfinite(number) || strpbrk(text, "xX") ||
        (whole && (number != floor(number) || fabs(number) >= 0x1p63)) ||
        (bounded && (number < option->low || number > option->high))) {
        const char *range =
            bounded ? ew_format(from->host, " from %.15g to %.15g", option->low, option->high) : "";
        return refuse(from, option, value,
                      ew_format(from->host, "a %snumber%s", whole ? "whole " : "", NEED(range)));
    }
    if (whole) {
        /* Digits are read again, since a double rounds a long seed. */
        const int64_t exact = strtoll(text, &end, 10);
        *(int64_t *)member = *end ? (int64_t)number : exact;
    } else {
        *(double *)member = number;
    }
    return EW_OK;
}

static ew_status read_text(const resolver *from, const ew_option *option, const node *value,
                           const char **member) {
    if (!value->text)
        return refuse(from, option, value, "one piece of text");
    *member = option->type == EW_OPTION_PATH ? NEED(resolve_path(from, value)) : value->text;
    if (option->type == EW_OPTION_PATH && from->folder && !path_exists(*member))
        return EW_REFUSE(
            from->host,
            "%s: %s: %s; correct '%s' (a relative path starts at the pipeline's folder)",
            value->place, *member, strerror(errno), option->name);
    if (option->type == EW_OPTION_COMMAND && *value->text) {
        const char *path = NEED(resolve_path(from, value));
        *member = path_exists(path) && !path_is_folder(path) ? path : *member;
    }
    return EW_OK;
}

static ew_status read_texts(const resolver *from, const ew_option *option, const node *value,
                            ew_texts *member) {
    const int64_t count = value->kind == NODE_LIST ? value->count : 1;
    const char **texts = NEED(NEW(from->host, const char *, count + 1));
    for (int64_t i = 0; i < count; i++)
        EW_TRY(
            read_text(from, option, value->kind == NODE_LIST ? value->items[i] : value, &texts[i]));
    *member = (ew_texts){.count = count, .items = texts};
    return EW_OK;
}

/* Adds the texts under `value`. A map gives them their key, unless they have one. Only those
 * without a key may repeat, as in [0.5, 0.5]. */
static ew_status gather_keyed(const resolver *from, const ew_option *option, const node *value,
                              const char *key, text_list *texts, text_list *keys) {
    for (int64_t i = 0; key && value->kind == NODE_SCALAR && i < texts->count; i++)
        if (strcmp(texts->items[i], value->text) == 0 && keys->items[i] &&
            strcmp(keys->items[i], key) == 0)
            return EW_OK;
    if (value->kind == NODE_SCALAR)
        return ADD(from->host, *texts, value->text) && ADD(from->host, *keys, key) ? EW_OK
                                                                                   : EW_FAILED;
    if (value->kind == NODE_NULL || (key && value->kind == NODE_MAP))
        return refuse(from, option, value, "a list, or a list for each column, as in {age: [99]}");
    for (int64_t i = 0; i < value->count; i++)
        EW_TRY(gather_keyed(from, option, value->items[i],
                            value->kind == NODE_MAP ? value->keys[i]->text : key, texts, keys));
    return EW_OK;
}

static ew_status read_keyed(const resolver *from, const ew_option *option, const node *value,
                            ew_keyed_texts *member) {
    text_list texts = {0}, keys = {0};
    EW_TRY(gather_keyed(from, option, value, NULL, &texts, &keys));
    NEED(ADD_NEW(from->host, texts));
    *member = (ew_keyed_texts){{keys.count, texts.items}, keys.items};
    return EW_OK;
}

ew_status option_read(const resolver *from, const ew_option *option, const node *value,
                      void *member) {
    switch (option->type) {
    case EW_OPTION_SWITCH:
    case EW_OPTION_CHOICE:
        return read_word(from, option, value, member);
    case EW_OPTION_INTEGER:
    case EW_OPTION_REAL:
        return read_number(from, option, value, member);
    case EW_OPTION_TEXT:
    case EW_OPTION_PATH:
    case EW_OPTION_COLUMN:
        return read_text(from, option, value, member);
    case EW_OPTION_TEXTS:
    case EW_OPTION_COMMAND:
    case EW_OPTION_COLUMNS:
        return read_texts(from, option, value, member);
    case EW_OPTION_KEYED:
        return read_keyed(from, option, value, member);
    default:
        return EW_REFUSE(from->host, "%s: the plugin gives '%s' no type; see EW_INTEGER",
                         value->place, option->name);
    }
}

static json_t *keyed_to_json(const ew_keyed_texts *keyed) {
    json_t *bare = json_array(), *by_key = json_object();
    for (int64_t i = 0; i < keyed->texts.count; i++) {
        const char *key = keyed->keys[i];
        json_t *text = json_text(keyed->texts.items[i]);
        json_t *known = key ? json_incref(json_object_get(by_key, key)) : NULL;
        if (key)
            by_key = json_with(by_key, key, json_with_item(known ? known : json_array(), text));
        else
            bare = json_with_item(bare, text);
    }
    const bool has_keys = !by_key || json_object_size(by_key) > 0;
    if (has_keys && (!bare || json_array_size(bare) > 0))
        return json_with_item(bare, by_key);
    json_decref(has_keys ? bare : by_key);
    return has_keys ? by_key : bare;
}

json_t *option_to_json(const ew_option *option, const void *member) {
    const char *word = option->choices;
    const ew_texts *texts = member;
    json_t *array;
    switch (option->type) {
    case EW_OPTION_SWITCH:
        return json_boolean(*(const int32_t *)member);
    case EW_OPTION_CHOICE:
        for (int32_t i = 0; i < *(const int32_t *)member; i++)
            word += strcspn(word, "|") + 1;
        return json_stringn(word, strcspn(word, "|"));
    case EW_OPTION_INTEGER:
        return json_integer(*(const int64_t *)member);
    case EW_OPTION_REAL:
        return json_real(*(const double *)member);
    case EW_OPTION_TEXT:
    case EW_OPTION_PATH:
    case EW_OPTION_COLUMN:
        return json_text(*(const char *const *)member);
    case EW_OPTION_KEYED:
        return keyed_to_json(member);
    default:
        array = json_array();
        for (int64_t i = 0; i < texts->count; i++)
            array = json_with_item(array, json_text(texts->items[i]));
        return array;
    }
}
