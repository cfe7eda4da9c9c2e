#include "store/folder.h"

#include "base/digest.h"
#include "base/scope.h"

#include <elsewise/sdk/memory.h>
#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <string.h>
#include <unistd.h>

static const char *const derived_names[] = {"report.html",     "metrics.csv",     "summary.csv",
                                            "effects.csv",     "estimates.csv",   "questions.csv",
                                            "differences.csv", "comparisons.csv", "failures.csv"};

const text_list derived_files = {EW_COUNT(derived_names), (const char **)derived_names};

ew_status folder_make_areas(const ew_host *host, const char *out) {
    static const char *const areas[] = {"partial", "written", "failed", "shared"};
    for (int64_t i = 0; i < EW_COUNT(areas); i++)
        EW_TRY(folder_make(host, NEED(ew_format(host, "%s/.elsewise/%s", out, areas[i]))));
    return EW_OK;
}

const char *private_path(const ew_host *host, const char *out, const char *area, const char *name) {
    char *path = ew_format(host, "%s/.elsewise/%s/%s", out, area, name);
    for (char *slash = path ? path + strlen(path) - strlen(name) : NULL;
         slash && (slash = strchr(slash, '/'));)
        *slash = '-';
    return path;
}

/* Closing would not unlock it while a child that the caller has forked holds a copy. */
static void unlock(void *descriptor) {
    fcntl(*(int *)descriptor, F_OFD_SETLK, &(struct flock){.l_type = F_UNLCK});
    close(*(int *)descriptor);
}

/* Each name locks one byte of an empty file. The kernel lets go when its holder dies. */
static ew_status take_lock(const ew_host *host, const char *out, const char *name, short type,
                           int command) {
    const bool required = type == F_WRLCK;
    const char *path = NEED(ew_format(host, "%s/.elsewise/locks", out));
    int *descriptor = NEED(NEW(host, int, 1));
    *descriptor = open(path, (required ? O_RDWR | O_CREAT : O_RDONLY) | O_CLOEXEC, 0666);
    if (*descriptor < 0)
        return required ? fail_to_write(host, path) : EW_OK;
    EW_TRY(scope_defer(host, unlock, descriptor));
    struct flock range = {
        .l_type = type, .l_start = (off_t)(digest_text(0, name) >> 2), .l_len = 1};
    while (fcntl(*descriptor, command, &range) != 0) {
        if (errno != EINTR)
            return required ? EW_FAIL(host,
                                      "cannot lock %s: %s; choose a folder on a file system with "
                                      "locks",
                                      path, strerror(errno))
                            : EW_OK;
        EW_TRY(host->progress(host, NAN));
    }
    return EW_OK;
}

ew_status folder_lock(const ew_host *host, const char *out, const char *name) {
    return take_lock(host, out, name, F_WRLCK, F_OFD_SETLKW);
}

ew_status folder_try_lock(const ew_host *host, const char *out, const char *name) {
    return take_lock(host, out, name, F_WRLCK, F_OFD_SETLK);
}

ew_status folder_lock_to_read(const ew_host *host, const char *out) {
    return take_lock(host, out, MANIFEST_LOCK, F_RDLCK, F_OFD_SETLKW);
}

ew_status note_read(const ew_host *host, const char *path, const char **text) {
    char *content;
    const ew_status status = path_exists(NEED(path))
                                 ? file_read(host, path, INT32_MAX, &content, &(int64_t){0})
                                 : EW_BAD_INPUT;
    *text = status == EW_OK ? content : NULL;
    return status == EW_BAD_INPUT ? EW_OK : status;
}

ew_status note_write(const ew_host *host, const char *path, const char *text) {
    const char *partial = NEED(ew_format(host, "%s.partial", NEED(path)));
    EW_TRY(file_write(host, partial, write_string, NEED(text)));
    return file_move(host, partial, path);
}

ew_status digest_file(const ew_host *host, const char *path, uint64_t *digest) {
    enum { CHUNK = 1 << 18 };
    char *chunk = NEED(NEW(host, char, CHUNK));
    FILE *file = fopen(path, "rbe");
    if (!file)
        return errno == ENOMEM ? fail_for_memory(host)
                               : EW_REFUSE(host, "%s: cannot read it: %s", path, strerror(errno));
    for (size_t count; (count = fread(chunk, 1, CHUNK, file)) > 0;)
        *digest = digest_bytes(*digest, chunk, (int64_t)count);
    const bool failed = ferror(file);
    fclose(file);
    host->release(host, chunk);
    return failed ? EW_REFUSE(host, "%s: cannot read it to the end", path) : EW_OK;
}

/* "" if there is no such file. */
static ew_status content_hash(const ew_host *host, const char *path, const char **hash) {
    uint64_t digest = digest_text(0, "");
    *hash = "";
    if (!path_exists(NEED(path)))
        return EW_OK;
    if (!path_is_folder(path))
        EW_TRY(digest_file(host, path, &digest));
    *hash = NEED(digest_print(host, digest));
    return EW_OK;
}

static ew_status check_ours(const ew_host *host, const char *out, const char *name) {
    const char *path = path_join(host, out, name), *hash, *written;
    EW_TRY(note_read(host, private_path(host, out, "written", name), &written));
    EW_TRY(content_hash(host, path, &hash));
    if (strstr(written ? written : "", hash))
        return EW_OK;
    return EW_REFUSE(
        host,
        "%s was not written by Elsewise, or has been edited since, so it is left alone; "
        "move it away, or choose another --out",
        path);
}

ew_status folder_check_ours(const ew_host *parent, const char *out, const char *name) {
    if (!path_exists(NEED(path_join(parent, out, name))))
        return EW_OK;
    const bool has_locks = path_exists(NEED(path_join(parent, out, ".elsewise")));
    const ew_host *host = NEED(scope_open(parent));
    const ew_status status = has_locks ? folder_lock(host, out, name) : EW_OK;
    return scope_end(host, status == EW_OK ? check_ours(host, out, name) : status);
}

typedef struct {
    const char *name;
    file_writer *writer;
    const void *context;
    bool private;
} publication;

static ew_status publish(const ew_host *host, const char *out, publication file) {
    const char *path = NEED(path_join(host, out, file.name)),
               *partial = NEED(private_path(host, out, "partial", file.name));
    const char *old_hash, *new_hash;
    EW_TRY(folder_lock(host, out, file.name));
    EW_TRY(
        (file.private ? file_write_private : file_write)(host, partial, file.writer, file.context));
    EW_TRY(content_hash(host, path, &old_hash));
    EW_TRY(content_hash(host, partial, &new_hash));
    if (strcmp(old_hash, new_hash) != 0)
        EW_TRY(check_ours(host, out, file.name));
    /* Both hashes are noted first, so that the file is known as ours wherever a crash falls. */
    EW_TRY(note_write(host, private_path(host, out, "written", file.name),
                      ew_format(host, "%s %s\n", old_hash, new_hash)));
    return file_move(host, partial, path);
}

ew_status folder_publish(const ew_host *parent, const char *out, const char *name,
                         file_writer *writer, const void *context) {
    const ew_host *host = NEED(scope_open(parent));
    return scope_end(host, publish(host, out, (publication){name, writer, context, false}));
}

ew_status folder_publish_private(const ew_host *parent, const char *out, const char *name,
                                 file_writer *writer, const void *context) {
    const ew_host *host = NEED(scope_open(parent));
    return scope_end(host, publish(host, out, (publication){name, writer, context, true}));
}

ew_status folder_retract(const ew_host *host, const char *out, const char *name) {
    const char *path = NEED(path_join(host, out, name));
    const ew_status status = check_ours(host, out, name);
    if (status != EW_OK)
        return status == EW_BAD_INPUT ? EW_OK : status;
    return path_exists(path) && unlink(path) != 0 ? fail_to_write(host, path) : EW_OK;
}

ew_status folder_retract_others(const ew_host *host, const char *out, const char *set,
                                text_list names) {
    const char *path = private_path(host, out, "written", NEED(ew_format(host, "set of %s", set)));
    const char *list;
    char *rest;
    EW_TRY(note_read(host, path, &list));
    for (const char *name = list ? strtok_r((char *)list, "/", &rest) : NULL; name;
         name = strtok_r(NULL, "/", &rest))
        if (!FIND(names, name))
            EW_TRY(folder_retract(host, out, name));
    return list || names.count
               ? note_write(host, path, ew_join(host, names.items, names.count, "/"))
               : EW_OK;
}

ew_status folder_retract_derived(const ew_host *host, const char *out) {
    EW_TRY(folder_retract_others(host, out, ESTIMATOR_TABLES, (text_list){0}));
    FOR_EACH (const char *, name, derived_files)
        EW_TRY(folder_retract(host, out, *name));
    return EW_OK;
}
