#include "study/folder.h"

#include "basics/text.h"
#include "study/fingerprint.h"
#include "study/program.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

/* The record goes last, since its presence marks a run as finished. */
static const char *const run_files[] = {MODEL_FILE, PREDICTIONS_FILE, RECORD_FILE};

const char *private_path(const ew_host *host, const char *out, const char *area, const char *name) {
    char *flat = ew_format(host, "%s", name);
    for (char *slash = strchr(flat, '/'); slash; slash = strchr(slash, '/'))
        *slash = '-';
    return ew_format(host, "%s/.elsewise/%s/%s", out, area, flat);
}

ew_status folder_prepare(const ew_host *host, const char *out) {
    static const char *const areas[] = {"partial", "written", "failed", "shared"};
    if (path_exists(out) && !path_is_folder(out))
        return EW_REFUSE(host, "%s is a file; give --out a folder", out);
    for (int64_t i = 0; i < EW_COUNT(areas); i++)
        if (folder_make(host, ew_format(host, "%s/.elsewise/%s", out, areas[i])) != EW_OK)
            return EW_BAD_INPUT;
    return EW_OK;
}

/* Each name locks one byte of an empty file. The kernel lets go when its holder dies. */
static ew_status take_lock(const ew_host *host, const char *out, const char *name, int command) {
    const char *path = ew_format(host, "%s/.elsewise/locks", out);
    const int descriptor = close_with_scope(host, open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0666));
    if (descriptor < 0)
        return fail_to_write(host, path);
    struct flock range = {
        .l_type = F_WRLCK, .l_start = (off_t)(digest_text(0, name) >> 2), .l_len = 1};
    if (fcntl(descriptor, command, &range) != 0)
        return EW_FAIL(host, "cannot lock %s: %s; choose a folder on a file system with locks",
                       path, strerror(errno));
    return EW_OK;
}

ew_status folder_lock(const ew_host *host, const char *out, const char *name) {
    return take_lock(host, out, name, F_OFD_SETLKW);
}

static const char *read_note(const ew_host *host, const char *path) {
    char *text;
    int64_t size;
    return path_exists(path) && file_read(host, path, MESSAGE_SIZE, &text, &size) == EW_OK ? text
                                                                                           : NULL;
}

static ew_status write_note(const ew_host *host, const char *path, const char *text) {
    const char *partial = ew_format(host, "%s.partial", path);
    EW_TRY(file_write(host, partial, write_string, text));
    return file_move(host, partial, path);
}

/* "" if there is no such file. */
static ew_status content_hash(const ew_host *host, const char *path, const char **hash) {
    uint64_t digest = 0;
    EW_TRY(digest_path(host, path, BY_CONTENT, &digest));
    *hash = path_exists(path) ? digest_print(host, digest) : "";
    return EW_OK;
}

static ew_status check_ours(const ew_host *host, const char *out, const char *name) {
    const char *path = path_join(host, out, name), *hash;
    const char *written = read_note(host, private_path(host, out, "written", name));
    EW_TRY(content_hash(host, path, &hash));
    if (strstr(written ? written : "", hash))
        return EW_OK;
    return EW_REFUSE(
        host,
        "%s was not written by Elsewise, or has been edited since, so it is left alone; "
        "move it away, or choose another --out",
        path);
}

ew_status folder_check_ours(const ew_host *host, const char *out, const char *name) {
    if (!path_exists(path_join(host, out, name)))
        return EW_OK;
    const ew_host *locked = scope_open(host);
    ew_status status =
        path_exists(path_join(host, out, ".elsewise")) ? folder_lock(locked, out, name) : EW_OK;
    if (status == EW_OK)
        status = check_ours(locked, out, name);
    scope_close(locked);
    return status;
}

static ew_status publish(const ew_host *host, const char *out, const char *name,
                         file_writer *writer, const void *context) {
    const char *path = path_join(host, out, name),
               *partial = private_path(host, out, "partial", name);
    const char *old_hash, *new_hash;
    EW_TRY(folder_lock(host, out, name));
    EW_TRY(file_write(host, partial, writer, context));
    EW_TRY(content_hash(host, path, &old_hash));
    EW_TRY(content_hash(host, partial, &new_hash));
    if (strcmp(old_hash, new_hash) != 0)
        EW_TRY(check_ours(host, out, name));
    /* Both hashes are noted first, so that the file is known as ours wherever a crash falls. */
    EW_TRY(write_note(host, private_path(host, out, "written", name),
                      ew_format(host, "%s %s\n", old_hash, new_hash)));
    return file_move(host, partial, path);
}

ew_status folder_publish(const ew_host *host, const char *out, const char *name,
                         file_writer *writer, const void *context) {
    const ew_host *locked = scope_open(host);
    const ew_status status = publish(locked, out, name, writer, context);
    scope_close(locked);
    return status;
}

void folder_retract(const ew_host *host, const char *out, const char *name) {
    if (check_ours(host, out, name) == EW_OK)
        unlink(path_join(host, out, name));
}

ew_status folder_retract_others(const ew_host *host, const char *out, const char *set,
                                text_list names) {
    const char *path = private_path(host, out, "written", ew_format(host, "set of %s", set));
    char *list = NULL, *rest;
    const bool listed =
        path_exists(path) && file_read(host, path, INT32_MAX, &list, &(int64_t){0}) == EW_OK;
    for (const char *name = listed ? strtok_r(list, "/", &rest) : NULL; name;
         name = strtok_r(NULL, "/", &rest))
        if (!FIND(names, name))
            folder_retract(host, out, name);
    return listed || names.count
               ? write_note(host, path, NEED(ew_join(host, names.items, names.count, "/")))
               : EW_OK;
}

bool run_is_finished(const ew_host *host, const char *out, const char *run) {
    const char *record = ew_format(host, "%s/%s/" RECORD_FILE, out, run);
    const bool finished = path_exists(record);
    host->release(host, record);
    return finished;
}

static void clear_staging(const ew_host *host, const char *staging) {
    for (int64_t i = 0; i < EW_COUNT(run_files); i++)
        unlink(path_join(host, staging, run_files[i]));
    rmdir(staging);
}

ew_status run_stage(const ew_host *host, const char *out, const char *run, const char **staging) {
    *staging = private_path(host, out, "partial", run);
    clear_staging(host, *staging);
    unlink(private_path(host, out, "failed", run));
    return folder_make(host, *staging);
}

ew_status run_publish(const ew_host *host, const char *out, const char *run) {
    const char *staging = private_path(host, out, "partial", run),
               *path = path_join(host, out, run);
    EW_TRY(folder_make(host, path_folder(host, path)));
    EW_TRY(folder_sync(host, staging));
    if (rename(staging, path) == 0)
        return folder_sync(host, path_folder(host, path));
    if (!path_is_folder(path))
        return fail_to_write(host, path);

    /* The run is being done again, and the folder may also hold files of the user's. */
    for (int64_t i = 0; i < EW_COUNT(run_files); i++) {
        const char *file = path_join(host, staging, run_files[i]);
        if (path_exists(file))
            EW_TRY(file_move(host, file, path_join(host, path, run_files[i])));
    }
    rmdir(staging);
    return EW_OK;
}

void run_record_failure(const ew_host *host, const char *out, const char *run, const char *cause) {
    const ew_host *locked = scope_open(host);
    /* If another command has taken the run up already, it is that one's to finish. */
    if (take_lock(locked, out, run, F_OFD_SETLK) == EW_OK) {
        clear_staging(locked, private_path(locked, out, "partial", run));
        write_note(locked, private_path(locked, out, "failed", run), cause);
    }
    scope_close(locked);
}

const char *run_failure(const ew_host *host, const char *out, const char *run) {
    return read_note(host, private_path(host, out, "failed", run));
}
