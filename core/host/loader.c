#include "host/loader.h"

#include "base/digest.h"
#include "base/files.h"
#include "base/journal.h"
#include "host/abi.h"
#include "host/blas.h"

#include <dlfcn.h>
#include <elsewise/sdk/memory.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>

const char *kind_with_article(uint32_t kind) {
    static const char *const names[] = {NULL,       "a dataset",    "a model", "a sampler",
                                        "a policy", "an estimator", "a check"};
    return kind < EW_COUNT(names) ? names[kind] : NULL;
}

const char *kind_name(uint32_t kind) {
    return kind_with_article(kind) ? strchr(kind_with_article(kind), ' ') + 1 : NULL;
}

static bool has_plugin_suffix(const char *name) {
    const size_t length = strlen(name);
    return length > 3 && strcmp(name + length - 3, ".so") == 0;
}

bool is_plugin_path(const char *use) {
    return strchr(use, '/') || has_plugin_suffix(use);
}

static ew_status search_folders(const ew_host *host, text_list *folders) {
    const char *setting = getenv("ELSEWISE_PLUGIN_PATH");
    char *list = NEED(ew_format(host, "%s", setting ? setting : "")), *rest;
    *folders = (text_list){0};
    for (const char *next = strtok_r(list, ":", &rest); next; next = strtok_r(NULL, ":", &rest))
        NEED(ADD(host, *folders, next));
    NEED(ADD(host, *folders, runtime_of(host)->plugin_folder));
    return EW_OK;
}

ew_status plugin_defaults_path(const ew_host *host, const char **path) {
    text_list folders;
    EW_TRY(search_folders(host, &folders));
    for (int64_t i = folders.count - 1; i >= 0; i--)
        if (path_exists(*path = NEED(path_join(host, folders.items[i], "defaults.yaml"))))
            return EW_OK;
    *path = NEED(path_join(host, runtime_of(host)->plugin_folder, "defaults.yaml"));
    return EW_OK;
}

ew_status plugin_names(const ew_host *host, text_list *names) {
    text_list folders;
    EW_TRY(search_folders(host, &folders));
    *names = (text_list){0};
    FOR_EACH (const char *, folder, folders) {
        text_list files;
        files.items = NEED(folder_list(host, *folder, &files.count));
        FOR_EACH (const char *, file, files) {
            const char *name = NEED(ew_format(host, "%.*s", (int)strlen(*file) - 3, *file));
            if (has_plugin_suffix(*file) && !FIND(*names, name))
                NEED(ADD(host, *names, name));
        }
    }
    return EW_OK;
}

static ew_status find_by_name(const ew_host *host, const char *name, const char **path) {
    text_list folders, names;
    EW_TRY(search_folders(host, &folders));
    FOR_EACH (const char *, folder, folders)
        if (path_exists(*path = NEED(ew_format(host, "%s/%s.so", *folder, name))))
            return EW_OK;
    EW_TRY(plugin_names(host, &names));
    const char *closest = ew_closest(name, names.items, names.count);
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
    case EW_KIND_ESTIMATOR:
        return plugin->estimator.estimate;
    case EW_KIND_CHECK:
        return plugin->check.inspect;
    default:
        return policy->score && !policy->fit == !policy->save && !policy->fit == !policy->load;
    }
}

static ew_status describe(const ew_host *host, loaded_plugin *plugin) {
    const ew_plugin *(*entry)(void);
    *(void **)&entry = dlsym(plugin->library, "elsewise_plugin");
    const ew_plugin *given = entry ? entry() : NULL;
    if (!given)
        return EW_REFUSE(host, "this is not an Elsewise plugin: it has no `elsewise_plugin`; "
                               "define one with EW_PLUGIN");
    ew_plugin *about = &plugin->about;
    copy_known(about, sizeof *about, given, given->size);
    if (about->abi_version < EW_ABI_VERSION)
        return EW_REFUSE(host,
                         "the plugin was built for ABI version %u, and Elsewise " ELSEWISE_VERSION
                         " has ABI version %d; rebuild it against these headers, with "
                         "`.abi_version = EW_ABI_VERSION` if it does not use EW_PLUGIN",
                         about->abi_version, EW_ABI_VERSION);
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

    ew_option *options = NEED(NEW(runtime_of(host)->root, ew_option, about->option_count));
    for (size_t i = 0; i < about->option_count; i++)
        copy_known(&options[i], sizeof *options,
                   (const char *)about->options + i * about->option_stride, about->option_stride);
    about->options = options;
    about->option_stride = sizeof *options;
    return EW_OK;
}

any_function *blas_function(const ew_host *host, const char *name) {
    any_function *function = NULL;
    for (const loaded_plugin *plugin = runtime_of(host)->plugins; plugin && !function;
         plugin = plugin->next)
        *(void **)&function = dlsym(plugin->library, name);
    return function;
}

static ew_status open_plugin(const ew_host *host, const char *path) {
    runtime *shared = runtime_of(host);
    char *content;
    int64_t size;
    EW_TRY(file_read(host, path, INT32_MAX, &content, &size));
    loaded_plugin plugin = {.digest = digest_bytes(0, content, size), .next = shared->plugins};
    if (is_cut_short(content, size))
        return EW_REFUSE(host, "%s: the file is cut short; build or copy it again", path);
    host->release(host, content);

    plugin.library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    if (!plugin.library)
        return EW_REFUSE(host, "%s; a plugin is a shared object, built with `cc -shared -fPIC`",
                         dlerror());
    TRY_AT(host, describe(host, &plugin), "%s", path);
    plugin.path = NEED(ew_format(shared->root, "%s", path));
    shared->plugins = NEED(scope_copy(shared->root, &plugin, sizeof plugin));
    blas_adopt(host, plugin.library);
    return EW_OK;
}

ew_status plugin_load(const ew_host *host, const char *use, const loaded_plugin **plugin) {
    const char *path = use;
    if (!is_plugin_path(use))
        EW_TRY(find_by_name(host, use, &path));
    path = NEED(path_absolute(host, path));
    for (*plugin = runtime_of(host)->plugins; *plugin; *plugin = (*plugin)->next)
        if (strcmp((*plugin)->path, path) == 0)
            return EW_OK;
    EW_TRY(open_plugin(host, path));
    *plugin = runtime_of(host)->plugins;
    return EW_OK;
}

const void *plugin_extension(const loaded_plugin *plugin, const char *name) {
    return plugin->about.extension ? plugin->about.extension(name) : NULL;
}
