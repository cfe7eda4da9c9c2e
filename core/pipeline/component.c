#include "pipeline/component.h"

#include "base/files.h"
#include "base/json.h"
#include "base/scope.h"

#include <string.h>

enum { DEEPEST_MEMBER = 8 };

const char *resolve_path(const resolver *from, const node *path) {
    if (!from->folder)
        return path->text;
    const char *joined = path_join(from->host, from->folder, path->text);
    const bool typed_here =
        path->from_command_line && !path_exists(joined) && path_exists(path->text);
    return path_absolute(from->host, typed_here ? path->text : joined);
}

ew_status component_resolve(const resolver *from, const node *spec, uint32_t kind,
                            const ew_component **result) {
    static const char *const keys[] = {"use", "with"};
    const ew_host *host = from->host;
    const node *use = spec->kind == NODE_SCALAR ? spec : tree_get(spec, "use");
    if (spec->kind == NODE_MAP)
        EW_TRY(tree_check_keys(host, spec, keys, EW_COUNT(keys), "this component", "key"));
    if (!use || use->kind != NODE_SCALAR)
        return EW_REFUSE(host, "%s: say which %s to use, as in {use: NAME}; see `elsewise plugins`",
                         spec->place, kind_name(kind));
    if (from->depth > DEEPEST_MEMBER)
        return EW_REFUSE(host, "%s: models are nested more than %d deep; does one list itself?",
                         spec->place, DEEPEST_MEMBER);

    const char *name = is_plugin_path(use->text) ? resolve_path(from, use) : use->text;
    const loaded_plugin *plugin;
    TRY_AT(host, plugin_load(host, name, &plugin), "%s", use->place);
    const ew_plugin *about = &plugin->about;
    if (about->kind != kind)
        return EW_REFUSE(host, "%s: %s is a %s, and a %s is needed here; see `elsewise plugins`",
                         use->place, about->name, kind_name(about->kind), kind_name(kind));

    void *settings = scope_allocate(host, 1, about->settings_size);
    ew_component *component = NEW(host, ew_component, 1);
    *component = (ew_component){
        .plugin = plugin,
        .settings = settings,
        .json = scope_keep(host, json_pack("{so s{}}", "use", json_text(name), "with")),
        .place = use->place,
    };
    *result = component;
    return options_resolve(from, about->options, about->option_count, tree_get(spec, "with"),
                           about->name, use->place, settings,
                           json_object_get(component->json, "with"));
}

ew_status component_parse(const ew_host *host, const char *yaml, uint32_t kind,
                          const ew_component **component) {
    const node *spec;
    EW_TRY(tree_parse(host, "options", yaml, (int64_t)strlen(yaml), &spec));
    return component_resolve(&(resolver){.host = host, .folder = "."}, spec, kind, component);
}

static ew_status digest_option(const ew_host *host, const ew_option *option, const void *member,
                               digest_depth depth, uint64_t *digest) {
    if (option->type == EW_OPTION_PATH && *(const char *const *)member)
        return digest_path(host, *(const char *const *)member, depth, digest);
    const ew_texts *words = member;
    for (int64_t i = 0; option->type == EW_OPTION_COMMAND && i < words->count; i++)
        if (words->items[i][0] == '/' && !path_is_folder(words->items[i]))
            EW_TRY(digest_path(host, words->items[i], depth, digest));
    const ew_components *members = member;
    for (int64_t i = 0; option->type == EW_OPTION_MODELS && i < members->count; i++)
        EW_TRY(component_digest(host, members->items[i], depth, digest));
    return EW_OK;
}

ew_status component_digest(const ew_host *host, const ew_component *component, digest_depth depth,
                           uint64_t *digest) {
    const char *options = json_print(host, component->json, JSON_COMPACT);
    *digest = digest_number(digest_text(*digest, options), component->plugin->digest);
    host->release(host, options);
    const ew_plugin *about = &component->plugin->about;
    for (int64_t i = 0; i < about->option_count; i++)
        EW_TRY(digest_option(host, &about->options[i],
                             (const char *)component->settings + about->options[i].offset, depth,
                             digest));
    return EW_OK;
}
