#include <elsewise/sdk/folds.h>

#include <elsewise/sdk/rows.h>
#include <string.h>

ew_status ew_folds_new(const ew_host *host, const ew_rows *rows, int64_t count, uint64_t seed,
                       ew_folds *folds) {
    int64_t *order = EW_NEW(host, int64_t, 2 * rows->count + count + 1);
    EW_TRY(order ? ew_rows_stratify(host, rows, seed, order) : EW_FAILED);
    memcpy(order + rows->count, order, rows->count * sizeof *order);
    *folds = (ew_folds){count, rows, order, .cuts = order + 2 * rows->count};
    for (int64_t k = 1; k <= count; k++)
        folds->cuts[k] = ew_rows_cut(rows, order, k * rows->count / count);
    return EW_OK;
}

ew_status ew_rows_outside(const ew_host *host, const ew_folds *folds, int64_t fold,
                          ew_rows *others) {
    const int64_t first = folds->cuts[fold], end = folds->cuts[fold + 1];
    const int64_t count = folds->rows->count - (end - first);
    int64_t *indices = EW_NEW(host, int64_t, count);
    for (int64_t i = 0; indices && i < count; i++)
        indices[i] = folds->order[folds->wraps ? end + i : i < first ? i : i + end - first];
    EW_TRY(indices ? ew_rows_select(host, folds->rows, indices, count, others) : EW_FAILED);
    host->release(host, indices);
    return EW_OK;
}

typedef struct {
    const ew_folds *folds;
    ew_fold_task *task;
    void *context;
    int64_t width;
    double *answers;
} cross_fitting;

static ew_status run_fold(const ew_host *host, void *context, int64_t fold) {
    const cross_fitting *job = context;
    const ew_folds *folds = job->folds;
    const int64_t count = folds->cuts[fold + 1] - folds->cuts[fold];
    const int64_t *own = folds->order + folds->cuts[fold];
    if (count == 0)
        return EW_OK;
    ew_rows training, held_out;
    double *answers = EW_NEW(host, double, (count * job->width));
    EW_TRY(answers ? ew_rows_outside(host, folds, fold, &training) : EW_FAILED);
    EW_TRY(ew_rows_select(host, folds->rows, own, count, &held_out));
    EW_TRY(job->task(host, job->context, fold, &training, &held_out, answers));
    for (int64_t i = 0; i < count; i++)
        memcpy(job->answers + own[i] * job->width, answers + i * job->width,
               job->width * sizeof *answers);
    ew_rows_release(host, &held_out);
    ew_rows_release(host, &training);
    host->release(host, answers);
    return EW_OK;
}

ew_status ew_cross_fit(const ew_host *host, const ew_folds *folds, ew_fold_task *task,
                       void *context, int64_t width, double *answers) {
    cross_fitting job = {folds, task, context, width, answers};
    return host->parallel(host, folds->count, run_fold, &job);
}

ew_status ew_count_units(const ew_host *host, const ew_rows *rows, int64_t *units) {
    int64_t *order = EW_NEW(host, int64_t, rows->count + rows->schema->treatment_count);
    if (!order)
        return EW_FAILED;
    int64_t *counted_until = order + rows->count; /* by arm: the end of its latest cluster */
    if (rows->clusters)
        EW_TRY(ew_rows_stratify(host, rows, 0, order));
    for (int64_t place = 0, end = 0; place < rows->count; place++) {
        const int64_t row = rows->clusters ? order[place] : place;
        const int32_t arm =
            rows->schema->treatment_kind == EW_TREATMENT_BUNDLE ? 0 : rows->treatments[row];
        end = place < end ? end : ew_cluster_end(rows, order, place);
        units[arm] += counted_until[arm] < end;
        counted_until[arm] = end;
    }
    host->release(host, order);
    return EW_OK;
}

ew_status ew_smallest_arm(const ew_host *host, const ew_rows *rows, int64_t *arm, int64_t *units) {
    int64_t *counts = EW_NEW(host, int64_t, rows->schema->treatment_count);
    EW_TRY(counts ? ew_count_units(host, rows, counts) : EW_FAILED);
    *arm = 0;
    for (int64_t other = 1; other < rows->schema->treatment_count; other++)
        *arm = counts[other] < counts[*arm] ? other : *arm;
    *units = counts[*arm];
    host->release(host, counts);
    return EW_OK;
}
