#include "base/files.h"
#include "base/json.h"
#include "base/scope.h"
#include "run/run.h"
#include "study/folder.h"

#include <string.h>

static ew_status make_file(const ew_host *host, const run_job *job, shared_maker *make,
                           const char *path) {
    /* A journal of its own keeps these notes apart from the model's. */
    const ew_host *scope = scope_open_root(host);
    const tensor_file *file = tensors_new(scope);
    const char *partial = scope_format(host, "%s.partial", path);
    json_object_set(tensors_description(file), "notes", journal_of(scope)->notes);
    ew_status status = make(scope, job, file);
    if (status == EW_OK)
        status = file_write(scope, partial, tensors_write, file);
    if (status != EW_OK)
        host->log(host, EW_LOG_ERROR, journal_of(scope)->error);
    scope_close(scope);
    return status == EW_OK ? file_move(host, partial, path) : status;
}

ew_status once_a_replicate(const ew_host *host, const run_job *job, const char *name,
                           uint64_t digest, shared_maker *make, const tensor_file **result) {
    digest = digest_number(digest_text(digest, name), job->entry->data_digest);
    const char *file_name = scope_format(host, "%s-%s-%ld.safetensors", name,
                                         digest_print(host, digest), (long)job->replicate);
    const char *path = private_path(host, job->out, "shared", file_name);
    const ew_host *lock = scope_open(host);
    tensor_file *file;
    ew_status status = folder_lock(lock, job->out, file_name);
    /* A file that is missing or damaged is simply made again. */
    if (status == EW_OK && tensors_read(host, path, &file) != EW_OK) {
        status = make_file(host, job, make, path);
        if (status == EW_OK)
            status = tensors_read(host, path, &file);
    }
    scope_close(lock);
    EW_TRY(status);

    size_t i;
    const json_t *note;
    json_array_foreach (json_object_get(tensors_description(file), "notes"), i, note) {
        const bool warning = strcmp(json_text_at(note, "level"), "warning") == 0;
        host->log(host, warning ? EW_LOG_WARNING : EW_LOG_NOTE, json_text_at(note, "text"));
    }
    *result = file;
    return EW_OK;
}
