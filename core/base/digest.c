#include "base/digest.h"

#include "base/files.h"
#include "base/scope.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <xxhash.h>

/* The depth bounds a loop of links. */
enum { CHUNK = 1 << 18, DEEPEST = 8 };

uint64_t digest_bytes(uint64_t digest, const void *bytes, int64_t count) {
    return XXH3_64bits_withSeed(bytes, count, digest);
}

uint64_t digest_text(uint64_t digest, const char *text) {
    return digest_bytes(digest, text, (int64_t)strlen(text));
}

uint64_t digest_number(uint64_t digest, uint64_t number) {
    return digest_bytes(digest, &number, sizeof number);
}

static ew_status digest_file(const ew_host *host, const char *path, uint64_t *digest) {
    FILE *file = fopen(path, "rbe");
    if (!file)
        return EW_REFUSE(host, "%s: cannot read it: %s", path, strerror(errno));
    char *chunk = NEW(host, char, CHUNK);
    for (size_t count; (count = fread(chunk, 1, CHUNK, file)) > 0;)
        *digest = digest_bytes(*digest, chunk, (int64_t)count);
    const bool failed = ferror(file);
    fclose(file);
    host->release(host, chunk);
    return failed ? EW_REFUSE(host, "%s: cannot read it to the end", path) : EW_OK;
}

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

ew_status digest_path(const ew_host *host, const char *path, digest_depth depth, uint64_t *digest) {
    const ew_host *scope = scope_open(host);
    const ew_status status = digest_tree(scope, path, depth, 0, digest);
    scope_close(scope);
    return status;
}

const char *digest_print(const ew_host *host, uint64_t digest) {
    return scope_format(host, "%016" PRIx64, digest);
}
