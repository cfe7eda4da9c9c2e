#include "base/files.h"

#include "base/need.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

bool path_exists(const char *path) {
    return access(path, F_OK) == 0;
}

bool path_is_folder(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

const char *path_join(const ew_host *host, const char *folder, const char *name) {
    if (!folder || !name)
        return NULL;
    const size_t length = strlen(folder);
    if (name[0] == '/' || length == 0)
        return ew_format(host, "%s", name);
    return ew_format(host, "%s%s%s", folder, folder[length - 1] == '/' ? "" : "/", name);
}

const char *path_folder(const ew_host *host, const char *path) {
    const char *slash = strrchr(path, '/');
    if (!slash)
        return ".";
    return slash == path ? "/" : ew_format(host, "%.*s", (int)(slash - path), path);
}

const char *path_name(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

const char *path_absolute(const ew_host *host, const char *path) {
    char real[PATH_MAX];
    if (path_is_folder(path) && realpath(path, real))
        return ew_format(host, "%s", real);
    /* A file keeps its own name: a program behind a link may depend on it. */
    const char *folder = path_folder(host, path);
    if (!folder)
        return NULL;
    if (realpath(folder, real))
        return path_join(host, real, path_name(path));
    return getcwd(real, sizeof real) ? path_join(host, real, path) : path;
}

static int is_visible(const struct dirent *entry) {
    return entry->d_name[0] != '.';
}

const char **folder_list(const ew_host *host, const char *folder, int64_t *count) {
    struct dirent **entries = NULL;
    const int found = scandir(folder, &entries, is_visible, alphasort);
    if (found < 0 && errno == ENOMEM) {
        ew_log(host, EW_LOG_ERROR, "%s: there is no memory to list it", folder);
        return NULL;
    }
    *count = found > 0 ? found : 0;
    const char **names = EW_NEW(host, const char *, *count);
    for (int64_t i = 0; i < *count; i++) {
        if (names && !(names[i] = ew_format(host, "%s", entries[i]->d_name)))
            names = NULL;
        free(entries[i]);
    }
    free(entries);
    return names;
}

ew_status fail_to_write(const ew_host *host, const char *path) {
    const bool full = errno == ENOSPC || errno == EDQUOT || errno == EFBIG;
    return EW_FAIL(host, "cannot write %s: %s; %s", path, strerror(errno),
                   full ? "make room and run again" : "choose a folder that you may write to");
}

ew_status folder_sync(const ew_host *host, const char *path) {
    const int folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    /* Some file systems cannot sync a folder, and some folders may be written but not read. */
    const bool failed = folder >= 0 && fsync(folder) != 0 && errno != EINVAL;
    const ew_status status = failed ? fail_to_write(host, path) : EW_OK;
    if (folder >= 0)
        close(folder);
    return status;
}

ew_status folder_make(const ew_host *host, const char *path) {
    if (path_is_folder(path))
        return EW_OK;
    const char *parent = NEED(path_folder(host, path));
    if (!path_exists(parent) && strcmp(parent, path) != 0)
        EW_TRY(folder_make(host, parent));
    if (mkdir(path, 0777) != 0 && !(errno == EEXIST && path_is_folder(path)))
        return fail_to_write(host, path);
    return folder_sync(host, parent);
}

/* Grows as it goes, since a pipe has no size. */
static ew_status read_stream(const ew_host *host, FILE *file, int64_t limit, char **content,
                             int64_t *size) {
    struct stat status;
    int64_t room = fstat(fileno(file), &status) == 0 && status.st_size > 0 ? status.st_size : 4096;
    room = (room < limit ? room : limit) + 1;
    *content = NEED(EW_NEW(host, char, room + 1));
    *size = (int64_t)fread(*content, 1, room, file);
    while (*size == room && *size <= limit) {
        char *grown = NEED(EW_NEW(host, char, 2 * room + 1));
        memcpy(grown, *content, room);
        host->release(host, *content);
        *content = grown;
        *size += (int64_t)fread(grown + room, 1, room, file);
        room *= 2;
    }
    return ferror(file) ? EW_BAD_INPUT : EW_OK;
}

ew_status file_read(const ew_host *host, const char *path, int64_t limit, char **content,
                    int64_t *size) {
    FILE *file = fopen(path, "rbe");
    const ew_status status = file ? read_stream(host, file, limit, content, size) : EW_BAD_INPUT;
    const int cause = errno;
    if (file)
        fclose(file);
    if (status == EW_FAILED || (status != EW_OK && cause == ENOMEM))
        return EW_FAIL(host, "%s: there is no memory to read it into", path);
    if (status != EW_OK)
        return EW_REFUSE(host, "%s: cannot read it: %s; check the path", path, strerror(cause));
    if (*size > limit)
        return EW_REFUSE(host, "%s: it is larger than the limit of %ld MiB; is it the right file?",
                         path, (long)(limit >> 20));
    return EW_OK;
}

/* A file that is there already is removed first, or it would keep its mode and its readers. */
static ew_status write_new(const ew_host *host, const char *path, mode_t mode, file_writer *writer,
                           const void *context) {
    unlink(path);
    const int descriptor = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, mode);
    FILE *file = descriptor >= 0 ? fdopen(descriptor, "wb") : NULL;
    if (!file) {
        const ew_status status = fail_to_write(host, path);
        if (descriptor >= 0)
            close(descriptor);
        return status;
    }
    ew_status status = writer(host, file, context);
    if (status == EW_OK && (fflush(file) != 0 || ferror(file) || fdatasync(fileno(file)) != 0))
        status = fail_to_write(host, path);
    if (fclose(file) != 0 && status == EW_OK)
        status = fail_to_write(host, path);
    if (status != EW_OK)
        unlink(path);
    return status;
}

ew_status file_write(const ew_host *host, const char *path, file_writer *writer,
                     const void *context) {
    return write_new(host, path, 0666, writer, context);
}

ew_status file_write_private(const ew_host *host, const char *path, file_writer *writer,
                             const void *context) {
    return write_new(host, path, 0600, writer, context);
}

typedef struct {
    const ew_host *host;
    char *text;
    int64_t length, room;
} draft;

static ssize_t extend_draft(void *cookie, const char *bytes, size_t count) {
    draft *to = cookie;
    if (ew_reserve(to->host, &to->text, &to->room, to->length + (int64_t)count + 1, 1) != EW_OK)
        return 0;
    memcpy(to->text + to->length, bytes, count);
    to->length += (int64_t)count;
    return (ssize_t)count;
}

/* open_memstream would drop what it has no room for, and show no error. */
ew_status text_write(const ew_host *host, file_writer *writer, const void *context,
                     const char **text) {
    draft made = {host, NEED(EW_NEW(host, char, 1)), .room = 1};
    FILE *file = fopencookie(&made, "w", (cookie_io_functions_t){.write = extend_draft});
    if (!file)
        return EW_FAIL(host, "out of memory");
    const ew_status status = writer(host, file, context);
    const bool lost = fflush(file) != 0 || ferror(file);
    fclose(file);
    *text = made.text;
    return lost ? EW_FAILED : status;
}

ew_status write_string(const ew_host *host, FILE *file, const void *text) {
    (void)host;
    fputs(text, file);
    return EW_OK;
}

ew_status file_move(const ew_host *host, const char *from, const char *to) {
    const char *folder = NEED(path_folder(host, to));
    if (rename(from, to) != 0)
        return fail_to_write(host, to);
    return folder_sync(host, folder);
}
