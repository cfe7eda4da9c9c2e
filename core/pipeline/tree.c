#include "pipeline/tree.h"

#include "base/json.h"
#include "base/scope.h"

#include <elsewise/sdk/memory.h>
#include <string.h>

const node *tree_scalar(const ew_host *host, const char *place, const char *text) {
    const node scalar = {.kind = NODE_SCALAR, .place = place, .text = text};
    return place && text ? scope_copy(host, &scalar, sizeof scalar) : NULL;
}

static node *new_collection(const ew_host *host, node_kind kind, const char *place, int64_t room) {
    const node built = {.kind = kind,
                        .place = place,
                        .keys = NEW(host, const node *, room),
                        .items = NEW(host, const node *, room)};
    return built.keys && built.items ? scope_copy(host, &built, sizeof built) : NULL;
}

const node *tree_from_json(const ew_host *host, const char *place, json_t *json) {
    if (json_is_string(json))
        return tree_scalar(host, place, ew_format(host, "%s", json_string_value(json)));
    if (json_is_number(json) || json_is_boolean(json))
        return tree_scalar(host, place, json_print(host, json, 0));
    const int64_t count = (int64_t)(json_array_size(json) + json_object_size(json));
    const node_kind kind = json_is_array(json)    ? NODE_LIST
                           : json_is_object(json) ? NODE_MAP
                                                  : NODE_NULL;
    node *built = new_collection(host, kind, place, count);
    for (void *member = json_object_iter(json); built && built->count < count; built->count++) {
        const char *key = member ? ew_format(host, "%s", json_object_iter_key(member)) : "";
        json_t *item = member ? json_object_iter_value(member) : json_array_get(json, built->count);
        if (!(built->keys[built->count] = tree_scalar(host, place, key)) ||
            !(built->items[built->count] = tree_from_json(host, place, item)))
            return NULL;
        member = json_object_iter_next(json, member);
    }
    return built;
}

const node *tree_get(const node *map, const char *key) {
    for (int64_t i = 0; map && map->kind == NODE_MAP && i < map->count; i++)
        if (strcmp(map->keys[i]->text, key) == 0)
            return map->items[i]->kind == NODE_NULL ? NULL : map->items[i];
    return NULL;
}

const node *tree_with(const ew_host *host, const node *map, const node *key, const node *value) {
    const int64_t count = map && map->kind == NODE_MAP ? map->count : 0;
    node *copy = new_collection(host, NODE_MAP, map ? map->place : key->place, count + 1);
    bool placed = false;
    for (int64_t i = 0; copy && i <= count; i++) {
        const bool here = i < count ? strcmp(map->keys[i]->text, key->text) == 0 : !placed;
        const node *item = here ? value : i < count ? map->items[i] : NULL;
        placed |= here;
        if (item) {
            copy->keys[copy->count] = i < count ? map->keys[i] : key;
            copy->items[copy->count++] = item;
        }
    }
    return copy;
}

const node *tree_set(const ew_host *host, const node *map, const char *key, const node *value) {
    const node *name = tree_scalar(host, value ? value->place : "", key);
    return name ? tree_with(host, map, name, value) : NULL;
}

ew_status tree_check_keys(const ew_host *host, const node *map, const char *const *known,
                          int64_t count, const char *owner, const char *noun) {
    if (map && map->kind != NODE_MAP)
        return EW_REFUSE(host, "%s: %s takes each %s as `name: value`", map->place, owner, noun);
    for (int64_t i = 0; map && i < map->count; i++) {
        const node *key = map->keys[i];
        bool found = false;
        for (int64_t j = 0; j < count; j++)
            found |= strcmp(key->text, known[j]) == 0;
        if (found)
            continue;
        const char *closest = ew_closest(key->text, known, count);
        const char *remedy =
            closest ? ew_format(host, "did you mean '%s'?", closest)
            : count ? ew_format(host, "it has: %s", NEED(ew_join(host, known, count, ", ")))
                    : "it has none";
        return EW_REFUSE(host, "%s: %s has no %s '%s'; %s", key->place, owner, noun, key->text,
                         NEED(remedy));
    }
    return EW_OK;
}
