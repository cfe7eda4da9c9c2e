/* `--set models.vae.with.epochs=5`: copies the nodes along the path, since aliases share them. */
#include "study/override.h"

#include "base/files.h"
#include "base/scope.h"

#include <string.h>

typedef struct {
    const ew_host *host;
    const char *place;
    const node *value; /* NULL removes the key */
} override;

/* The first key of a dotted path. A key that exists may itself hold dots. */
static const char *first_key(const ew_host *host, const node *map, const char *path) {
    for (int64_t i = 0; map && map->kind == NODE_MAP && i < map->count; i++) {
        const char *key = map->keys[i]->text;
        const size_t length = strlen(key);
        if (strchr(key, '.') && strncmp(path, key, length) == 0 && strchr(".", path[length]))
            return key;
    }
    return ew_format(host, "%.*s", (int)strcspn(path, "."), path);
}

/* An option stands under `with` or under `sweep`, so setting one clears the other. */
static const node *clear_rival(const override *change, const node *map, const char *key,
                               const char *option) {
    const char *rival = strcmp(key, "with") == 0    ? "sweep"
                        : strcmp(key, "sweep") == 0 ? "with"
                                                    : NULL;
    if (!rival || !tree_get(tree_get(map, rival), option))
        return map;
    const ew_host *host = change->host;
    return tree_with(host, map, tree_scalar(host, change->place, rival),
                     tree_with(host, tree_get(map, rival), tree_scalar(host, "", option), NULL));
}

static ew_status apply(const override *change, const char *path, int depth, const node **map) {
    const ew_host *host = change->host;
    const char *key = first_key(host, *map, path), *rest = path + strlen(key);
    if (!*key || depth > TREE_DEEPEST || (*map && (*map)->kind == NODE_LIST))
        return EW_REFUSE(host,
                         "%s: the key must be a dotted path through maps, such as "
                         "models.vae.with.epochs; set a list whole, as [1, 2]",
                         change->place);
    /* A bare name is short for {use: name}. */
    if (*map && (*map)->kind == NODE_SCALAR)
        *map = tree_with(host, NULL, tree_scalar(host, (*map)->place, "use"), *map);

    const node *value = change->value;
    if (*rest) {
        *map = clear_rival(change, *map, key, rest + 1);
        value = tree_get(*map, key);
        if (!value && !change->value)
            return EW_OK;
        EW_TRY(apply(change, rest + 1, depth + 1, &value));
    }
    *map = tree_with(host, *map, tree_scalar(host, change->place, key), value);
    return EW_OK;
}

ew_status tree_override(const ew_host *host, const char *assignment, const node **root) {
    const char *equals = strchr(assignment, '=');
    if (!equals)
        return EW_REFUSE(host, "--set %s: write KEY=VALUE, as in --set replicates=3", assignment);
    const char *path = ew_format(host, "%.*s", (int)(equals - assignment), assignment);
    const char *text = equals + 1;
    override change = {.host = host, .place = ew_format(host, "--set %s", path)};

    /* A plain value is taken whole, so that a path may hold ": " or " #". */
    if (*text && strchr("[{\"'", *text)) {
        EW_TRY(tree_parse(host, change.place, text, (int64_t)strlen(text), &change.value));
    } else if (strcmp(text, "null") != 0) {
        node *scalar = NEW(host, node, 1);
        *scalar = (node){
            .kind = NODE_SCALAR, .place = change.place, .text = text, .from_command_line = true};
        change.value = scalar;
    }
    return apply(&change, path, 0, root);
}

ew_status pipeline_parse(const ew_host *host, const char *path, const char *text, int64_t size,
                         text_list overrides, pipeline *read) {
    const node *root;
    EW_TRY(tree_parse(host, path, text, size, &root));
    for (int64_t i = 0; i < overrides.count && root->kind == NODE_MAP; i++)
        EW_TRY(tree_override(host, overrides.items[i], &root));
    return pipeline_from_tree(host, path, root, read);
}

ew_status pipeline_read(const ew_host *host, const char *path, const char *const *overrides,
                        int64_t override_count, pipeline *read) {
    char *text;
    int64_t size;
    EW_TRY(file_read(host, path, TREE_MOST_BYTES, &text, &size));
    return pipeline_parse(host, path, text, size,
                          (text_list){override_count, (const char **)overrides}, read);
}
