#include "study/folder.h"

#include "base/scope.h"

#include <unistd.h>

/* The record goes last, since its presence marks a run as finished. */
static const char *const run_files[] = {MODEL_FILE, PREDICTIONS_FILE, RECORD_FILE};

ew_status folder_prepare(const ew_host *host, const char *out) {
    if (path_exists(out) && !path_is_folder(out))
        return EW_REFUSE(host, "%s is a file; give --out a folder", out);
    return folder_make_areas(host, out) == EW_OK ? EW_OK : EW_BAD_INPUT;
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
    if (folder_try_lock(locked, out, run) == EW_OK) {
        clear_staging(locked, private_path(locked, out, "partial", run));
        note_write(locked, private_path(locked, out, "failed", run), cause);
    }
    scope_close(locked);
}
