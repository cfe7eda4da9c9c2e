#include "host/loader.h"

#include "base/digest.h"
#include "base/files.h"
#include "base/scope.h"
#include "basics/text.h"

#include <dlfcn.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>

static loaded_plugin *registry;

const char *kind_name(uint32_t kind) {
    static const char *const names[] = {NULL, "dataset", "model", "sampler", "policy"};
    return kind < EW_COUNT(names) ? names[kind] : NULL;
}

static bool has_plugin_suffix(const char *name) {
    const size_t length = strlen(name);
    return length > 3 && strcmp(name + length - 3, ".so") == 0;
}

bool is_plugin_path(const char *use) {
    return strchr(use, '/') || has_plugin_suffix(use);
}

/* In the build tree, or under the installation's prefix. */
static const char *installed_plugin_folder(const ew_host *host) {
    const char *beside = path_folder(host, program_path(host));
    if (path_exists(path_join(host, beside, "plugins/defaults.yaml")))
        return path_join(host, beside, "plugins");
    return path_absolute(host, path_join(host, beside, PLUGINS_FROM_PROGRAM));
}

static const char **search_folders(const ew_host *host, int64_t *count) {
    const char *setting = getenv("ELSEWISE_PLUGIN_PATH");
    char *list = scope_format(host, "%s", setting ? setting : ""), *rest;
    const char **folders = NEW(host, const char *, (int64_t)strlen(list) + 1);
    *count = 0;
    for (char *folder = strtok_r(list, ":", &rest); folder; folder = strtok_r(NULL, ":", &rest))
        folders[(*count)++] = folder;
    folders[(*count)++] = installed_plugin_folder(host);
    return folders;
}

const char *plugin_defaults_path(const ew_host *host) {
    int64_t count;
    const char **folders = search_folders(host, &count);
    for (int64_t i = count - 1; i >= 0; i--)
        if (path_exists(path_join(host, folders[i], "defaults.yaml")))
            return path_join(host, folders[i], "defaults.yaml");
    return path_join(host, folders[count - 1], "defaults.yaml");
}

const char **plugin_names(const ew_host *host, int64_t *count) {
    int64_t folder_count, file_count;
    const char **folders = search_folders(host, &folder_count);
    json_t *found = scope_keep(host, json_object()), *unused;
    for (int64_t i = 0; i < folder_count; i++) {
        const char **files = folder_list(host, folders[i], &file_count);
        for (int64_t j = 0; j < file_count; j++)
            if (has_plugin_suffix(files[j]))
                json_object_setn_new(found, files[j], strlen(files[j]) - 3, json_null());
    }
    const char **names = NEW(host, const char *, (int64_t)json_object_size(found)), *name;
    *count = 0;
    json_object_foreach (found, name, unused)
        names[(*count)++] = name;
    return names;
}

static ew_status find_by_name(const ew_host *host, const char *name, const char **path) {
    int64_t count;
    const char **folders = search_folders(host, &count);
    for (int64_t i = 0; i < count; i++) {
        *path = path_join(host, folders[i], scope_format(host, "%s.so", name));
        if (path_exists(*path))
            return EW_OK;
    }
    const char **names = plugin_names(host, &count);
    const char *closest = ew_closest(name, names, count);
    if (closest)
        return EW_REFUSE(host, "there is no plugin '%s'; did you mean '%s'?", name, closest);
    return EW_REFUSE(host,
                     "there is no plugin '%s'; see `elsewise plugins`, give a path such as "
                     "./%s.so, or set ELSEWISE_PLUGIN_PATH",
                     name, name);
}

/* dlopen maps a cut file without a word, and the process then dies on the first missing page. */
static bool is_cut_short(const char *content, int64_t size) {
    ElfW(Ehdr) header;
    if (size < (int64_t)sizeof header || memcmp(content, ELFMAG, SELFMAG) != 0)
        return false;
    memcpy(&header, content, sizeof header);
    return header.e_shoff + (uint64_t)header.e_shnum * header.e_shentsize > (uint64_t)size;
}

static void copy_known(void *copy, size_t room, const void *original, size_t size) {
    memcpy(copy, original, size < room ? size : room);
}

static bool is_complete(const loaded_plugin *plugin) {
    const ew_model *model = &plugin->model;
    const ew_sampler *sampler = &plugin->sampler;
    const ew_policy *policy = &plugin->policy;
    switch (plugin->about.kind) {
    case EW_KIND_DATASET:
        return plugin->dataset.load;
    case EW_KIND_MODEL:
        return model->fit && model->predict && model->save && model->load;
    case EW_KIND_SAMPLER:
        return sampler->draw_count && sampler->fit && sampler->predict && sampler->save &&
               sampler->load;
    default:
        return policy->score && !policy->fit == !policy->save && !policy->fit == !policy->load;
    }
}

static ew_status describe(const ew_host *host, const ew_host *keeper, loaded_plugin *plugin) {
    const ew_plugin *(*entry)(void);
    *(void **)&entry = dlsym(plugin->library, "elsewise_plugin");
    const ew_plugin *given = entry ? entry() : NULL;
    if (!given)
        return EW_REFUSE(host, "this is not an Elsewise plugin: it has no `elsewise_plugin`; "
                               "define one with EW_PLUGIN");
    ew_plugin *about = &plugin->about;
    copy_known(about, sizeof *about, given, given->size);
    if (about->abi_version > EW_ABI_VERSION)
        return EW_REFUSE(host,
                         "the plugin needs ABI version %u, and Elsewise " ELSEWISE_VERSION
                         " has ABI version %d; upgrade Elsewise, or rebuild the plugin against it",
                         about->abi_version, EW_ABI_VERSION);
    if (!kind_name(about->kind) || !about->name || !about->vtable ||
        (about->option_count && !about->options))
        return EW_REFUSE(host, "the plugin lacks a kind, a name or a vtable; see EW_PLUGIN");

    const size_t room = offsetof(loaded_plugin, path) - offsetof(loaded_plugin, model);
    copy_known(&plugin->model, room, about->vtable, *(const uint32_t *)about->vtable);
    if (!is_complete(plugin))
        return EW_REFUSE(host, "the %s lacks a function that it must have, or its vtable's size",
                         kind_name(about->kind));

    ew_option *options = NEW(keeper, ew_option, about->option_count);
    for (size_t i = 0; i < about->option_count; i++)
        copy_known(&options[i], sizeof *options,
                   (const char *)about->options + i * about->option_stride, about->option_stride);
    about->options = options;
    about->option_stride = sizeof *options;
    return EW_OK;
}

static ew_status open_plugin(const ew_host *host, const char *path) {
    static const ew_host *keeper;
    char *content;
    int64_t size;
    EW_TRY(file_read(host, path, INT32_MAX, &content, &size));
    loaded_plugin plugin = {.digest = digest_bytes(0, content, size), .next = registry};
    if (is_cut_short(content, size))
        return EW_REFUSE(host, "%s: the file is cut short; build or copy it again", path);
    host->release(host, content);

    plugin.library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    if (!plugin.library)
        return EW_REFUSE(host, "%s; a plugin is a shared object, built with `cc -shared -fPIC`",
                         dlerror());
    keeper = keeper ? keeper : scope_open_root(NULL);
    TRY_AT(host, describe(host, keeper, &plugin), "%s", path);
    plugin.path = scope_format(keeper, "%s", path);
    registry = NEW(keeper, loaded_plugin, 1);
    *registry = plugin;
    return EW_OK;
}

ew_status plugin_load(const ew_host *host, const char *use, const loaded_plugin **plugin) {
    const char *path = use;
    if (!is_plugin_path(use))
        EW_TRY(find_by_name(host, use, &path));
    path = path_absolute(host, path);
    for (*plugin = registry; *plugin; *plugin = (*plugin)->next)
        if (strcmp((*plugin)->path, path) == 0)
            return EW_OK;
    EW_TRY(open_plugin(host, path));
    *plugin = registry;
    return EW_OK;
}

const void *plugin_extension(const loaded_plugin *plugin, const char *name) {
    return plugin->about.extension ? plugin->about.extension(name) : NULL;
}

const char *blas_core_name(void) {
    for (const loaded_plugin *plugin = registry; plugin; plugin = plugin->next) {
        const char *(*core_name)(void);
        *(void **)&core_name = dlsym(plugin->library, "openblas_get_corename");
        if (core_name)
            return core_name();
    }
    return NULL;
}
