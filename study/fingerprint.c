#include "study/fingerprint.h"

#include "base/json.h"
#include "base/scope.h"
#include "store/folder.h"

#include <sys/stat.h>

/* The depth bounds a loop of links. */
enum { DEEPEST = 8 };

static ew_status digest_tree(const ew_host *host, const char *path, digest_depth depth, int level,
                             uint64_t *digest) {
    struct stat status;
    if (stat(path, &status) != 0)
        return EW_OK;
    if (S_ISREG(status.st_mode)) {
        *digest = digest_text(*digest, level > 0 ? path : "");
        if (depth == BY_CONTENT)
            return digest_file(host, path, digest);
        const int64_t stamp[] = {status.st_size, status.st_mtim.tv_sec, status.st_mtim.tv_nsec};
        *digest = digest_bytes(*digest, stamp, sizeof stamp);
    }
    if (!S_ISDIR(status.st_mode) || level == DEEPEST ||
        (level > 0 && path_exists(path_join(host, path, ".elsewise"))))
        return EW_OK;
    int64_t count;
    const char **names = folder_list(host, path, &count);
    for (int64_t i = 0; i < count; i++)
        EW_TRY(digest_tree(host, path_join(host, path, names[i]), depth, level + 1, digest));
    return EW_OK;
}

ew_status digest_path(const ew_host *parent, const char *path, digest_depth depth,
                      uint64_t *digest) {
    const ew_host *host = scope_open(parent);
    return scope_end(host, digest_tree(host, path, depth, 0, digest));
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
    if (!component)
        return EW_OK;
    const char *options = json_print(host, component->json, JSON_COMPACT);
    *digest = digest_number(digest_text(*digest, options), component->plugin->digest);
    host->release(host, options);
    const ew_plugin *about = &component->plugin->about;
    for (int64_t i = 0; i < about->option_count; i++)
        EW_TRY(digest_option(host, &about->options[i],
                             (const char *)component->settings + about->options[i].offset, depth,
                             digest));
    const ew_plugin_sources *sources = plugin_extension(component->plugin, EW_PLUGIN_SOURCES);
    ew_texts paths = {0};
    if (sources)
        EW_TRY(sources->list(host, component->settings, &paths));
    for (int64_t i = 0; i < paths.count; i++)
        EW_TRY(digest_path(host, paths.items[i], depth, digest));
    return EW_OK;
}
