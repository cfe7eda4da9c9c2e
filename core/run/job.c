#include "run/job.h"

#include "base/journal.h"
#include "store/record.h"

#include <string.h>

ew_status shared_make(const ew_host *host, const shared_work *work, const tensor_file **result) {
    tensor_file *file = NEED(tensors_new(host));
    const ew_host *apart = NEED(scope_open_apart(host));
    *result = file;
    EW_TRY(work->make(apart, work->context, file));
    const remarks said = remarks_of(apart);
    return scope_end(apart, fields_put(host, remarks_fields, &said, tensors_description(file)));
}

ew_status once_a_replicate(const ew_host *host, const run_job *job, const shared_work *work,
                           const tensor_file **file) {
    remarks said;
    EW_TRY(job->fetch(host, job, work, file));
    EW_TRY(fields_from_json(host, remarks_fields, tensors_description(*file), &said));
    repeat_notes(host, said);
    return EW_OK;
}

typedef struct finished_work {
    shared_work work;
    const tensor_file *file;
} finished_work;

ew_status fetch_from_memory(const ew_host *host, const run_job *job, const shared_work *work,
                            const tensor_file **file) {
    memory_cache *cache = job->owner;
    FOR_EACH (const finished_work, known, cache->finished) {
        *file = known->file;
        if (strcmp(known->work.name, work->name) == 0 && known->work.digest == work->digest &&
            memcmp(known->work.parts, work->parts, sizeof work->parts) == 0)
            return EW_OK;
    }
    (void)host;
    EW_TRY(shared_make(cache->host, work, file));
    return ADD(cache->host, cache->finished, (finished_work){*work, *file}) ? EW_OK : EW_FAILED;
}

ew_status shared_numbers(const ew_host *host, const tensor_file *file, const char *name,
                         int64_t count, const double **numbers) {
    const ew_archive *archive = tensors_archive(file);
    double *values = NEED(NEW(host, double, count));
    *numbers = values;
    return archive->read(archive, name, EW_F64, count, values);
}
