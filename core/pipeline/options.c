/* Turns a pipeline's text into typed, checked settings, as an option table directs. */
#include "base/files.h"
#include "base/json.h"
#include "base/scope.h"
#include "pipeline/component.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static ew_status refuse(const resolver *from, const ew_option *option, const node *value,
                        const char *expected) {
    const char *given = value->kind == NODE_LIST ? "a list (to try several values, use `sweep`)"
                        : !value->text           ? "a map"
                                                 : scope_format(from->host, "'%s'", value->text);
    return EW_REFUSE(from->host, "%s: '%s' must be %s, not %s", value->place, option->name,
                     expected, given);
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

static ew_status read_switch(const resolver *from, const ew_option *option, const node *value,
                             int32_t *member, json_t **json) {
    const int32_t index = find_word("false|true|off|on|no|yes|0|1", value->text);
    if (index < 0)
        return refuse(from, option, value, "on or off");
    *member = index % 2;
    *json = json_boolean(*member);
    return EW_OK;
}

static ew_status read_choice(const resolver *from, const ew_option *option, const node *value,
                             int32_t *member, json_t **json) {
    *member = find_word(option->choices, value->text);
    if (*member < 0)
        return refuse(from, option, value, scope_format(from->host, "one of %s", option->choices));
    const char *word = option->choices;
    for (int32_t i = 0; i < *member; i++)
        word += strcspn(word, "|") + 1;
    *json = json_stringn(word, strcspn(word, "|"));
    return EW_OK;
}

static ew_status read_number(const resolver *from, const ew_option *option, const node *value,
                             void *member, json_t **json) {
    const bool whole = option->type == EW_OPTION_INTEGER, bounded = option->low || option->high;
    const char *text = value->text ? value->text : "";
    char *end;
    const double number = strtod(text, &end);
    if (end == text || *end || !isfinite(number) || strpbrk(text, "xX") ||
        (whole && (number != floor(number) || fabs(number) >= 0x1p63)) ||
        (bounded && (number < option->low || number > option->high))) {
        const char *range =
            bounded ? scope_format(from->host, " from %.15g to %.15g", option->low, option->high)
                    : "";
        return refuse(from, option, value,
                      scope_format(from->host, "a %snumber%s", whole ? "whole " : "", range));
    }
    if (whole) {
        /* Digits are read again, since a double rounds a long seed. */
        const int64_t exact = strtoll(text, &end, 10);
        *(int64_t *)member = *end ? (int64_t)number : exact;
        *json = json_integer(*(int64_t *)member);
    } else {
        *(double *)member = number;
        *json = json_real(number);
    }
    return EW_OK;
}

static ew_status read_text(const resolver *from, const ew_option *option, const node *value,
                           const char **member, json_t **json) {
    if (!value->text)
        return refuse(from, option, value, "one piece of text");
    *member = option->type == EW_OPTION_PATH ? resolve_path(from, value) : value->text;
    if (option->type == EW_OPTION_PATH && from->folder && !path_exists(*member))
        return EW_REFUSE(
            from->host,
            "%s: %s: %s; correct '%s' (a relative path starts at the pipeline's folder)",
            value->place, *member, strerror(errno), option->name);
    if (option->type == EW_OPTION_COMMAND && *value->text) {
        const char *path = resolve_path(from, value);
        *member = path_exists(path) && !path_is_folder(path) ? path : *member;
    }
    *json = json_text(*member);
    return EW_OK;
}

static ew_status read_list(const resolver *from, const ew_option *option, const node *value,
                           void *member, json_t **json) {
    const int64_t count = value->kind == NODE_LIST ? value->count : 1;
    const resolver inner = {.host = from->host, .folder = from->folder, .depth = from->depth + 1};
    const char **texts = NEW(from->host, const char *, count + 1);
    const ew_component **models = NEW(from->host, const ew_component *, count + 1);
    json_t *array = scope_keep(from->host, json_array());
    for (int64_t i = 0; i < count; i++) {
        const node *item = value->kind == NODE_LIST ? value->items[i] : value;
        json_t *resolved;
        if (option->type == EW_OPTION_MODELS) {
            EW_TRY(component_resolve(&inner, item, EW_KIND_MODEL, &models[i]));
            resolved = json_incref(models[i]->json);
        } else {
            EW_TRY(read_text(from, option, item, &texts[i], &resolved));
        }
        json_array_append_new(array, resolved);
    }
    if (option->type == EW_OPTION_MODELS)
        *(ew_components *)member = (ew_components){.count = count, .items = models};
    else
        *(ew_texts *)member = (ew_texts){.count = count, .items = texts};
    *json = json_incref(array);
    return EW_OK;
}

ew_status option_read(const resolver *from, const ew_option *option, const node *value,
                      void *member, json_t **json) {
    switch (option->type) {
    case EW_OPTION_SWITCH:
        return read_switch(from, option, value, member, json);
    case EW_OPTION_CHOICE:
        return read_choice(from, option, value, member, json);
    case EW_OPTION_INTEGER:
    case EW_OPTION_REAL:
        return read_number(from, option, value, member, json);
    case EW_OPTION_TEXT:
    case EW_OPTION_PATH:
        return read_text(from, option, value, member, json);
    case EW_OPTION_TEXTS:
    case EW_OPTION_COMMAND:
    case EW_OPTION_MODELS:
        return read_list(from, option, value, member, json);
    default:
        return EW_REFUSE(from->host, "%s: the plugin gives '%s' no type; see EW_INTEGER",
                         value->place, option->name);
    }
}

static ew_status default_of(const ew_host *host, const ew_option *option, const char *preset,
                            const char *owner, const node **value) {
    const char *name = scope_format(host, "the default '%s' of %s", option->name, owner);
    *value = NULL;
    if (preset && option->presets) {
        const char *map = scope_format(host, "{%s}", option->presets);
        EW_TRY(tree_parse(host, name, map, (int64_t)strlen(map), value));
        *value = tree_get(*value, preset);
    }
    if (*value || !option->fallback)
        return EW_OK;
    if (*option->fallback && strchr("[{\"'", *option->fallback))
        return tree_parse(host, name, option->fallback, (int64_t)strlen(option->fallback), value);
    *value = tree_scalar(host, name, option->fallback);
    return EW_OK;
}

ew_status options_resolve(const resolver *from, const ew_option *options, int64_t count,
                          const node *with, const char *owner, const char *place, void *settings,
                          json_t *json) {
    const ew_host *host = from->host;
    const char **names = NEW(host, const char *, count);
    for (int64_t i = 0; i < count; i++)
        names[i] = options[i].name ? options[i].name : "";
    EW_TRY(tree_check_keys(host, with, names, count, owner, "option"));

    /* The preset goes first, since the other defaults depend on it. */
    for (int presets_turn = 1; presets_turn >= 0; presets_turn--) {
        for (int64_t i = 0; i < count; i++) {
            if ((strcmp(names[i], "preset") == 0) != presets_turn)
                continue;
            const char *preset = json_string_value(json_object_get(json, "preset"));
            const node *value = tree_get(with, names[i]);
            if (!value)
                EW_TRY(default_of(host, &options[i], preset, owner, &value));
            if (!value && options[i].required)
                return EW_REFUSE(host, "%s: %s needs the option '%s' (%s); add it under `with`",
                                 place, owner, names[i], options[i].help ? options[i].help : "");
            if (!value)
                continue;
            json_t *resolved;
            EW_TRY(option_read(from, &options[i], value, (char *)settings + options[i].offset,
                               &resolved));
            json_object_set_new(json, names[i], resolved);
        }
    }
    return EW_OK;
}
