#include "crossfit/crossfit.h"

#include <elsewise/sdk/fits.h>
#include <elsewise/sdk/random.h>
#include <elsewise/sdk/rows.h>
#include <stdbool.h>
#include <string.h>

enum { SMALL_ARM = 20 };

/* The shuffled rows go nearly twice round a ring. A fold and the rows that train for it are then
 * two slices side by side, and memory does not grow with the number of folds in flight. */
typedef struct {
    const ew_helper_request *request;
    int64_t folds;
    uint64_t seed;
    ew_rows ring;
    int64_t *order, *starts; /* the ring's rows, and where in it each fold starts */
    double *outcome, *propensity;
} fitting;

static bool starts_unit(const ew_rows *rows, const int64_t *order, int64_t place) {
    return !rows->clusters || place == 0 ||
           rows->clusters[order[place]] != rows->clusters[order[place - 1]];
}

/* As many as were asked for and the smallest arm can fill, with its rows or clusters. */
static ew_status choose_folds(const ew_host *host, fitting *job) {
    const ew_rows *rows = job->request->rows;
    const int64_t arms = rows->schema->treatment_count;
    int64_t *counts = EW_NEW(host, int64_t, arms), *latest = EW_NEW(host, int64_t, arms), arm = 0;
    if (!counts || !latest)
        return EW_FAILED;
    for (int64_t place = 0, unit = 0; place < rows->count; place++) {
        const int32_t own = rows->treatments[job->order[place]];
        unit += starts_unit(rows, job->order, place);
        counts[own] += latest[own] != unit;
        latest[own] = unit;
    }
    for (int64_t other = 1; other < arms; other++)
        arm = counts[other] < counts[arm] ? other : arm;
    const long units = (long)counts[arm];
    char size[300];
    snprintf(size, sizeof size, "the arm '%.200s' has only %ld %s%s",
             rows->schema->treatment_names[arm], units, rows->clusters ? "cluster" : "row",
             units == 1 ? "" : "s");
    if (units < 2)
        ew_log(host, EW_LOG_WARNING,
               "%s, too few to cross-fit, so there are no doubly robust (AIPW) results; add rows "
               "or leave the arm out",
               size);
    else if (units < SMALL_ARM && !rows->clusters)
        ew_log(host, EW_LOG_WARNING, "%s, so its average effect and interval are rough", size);
    if (units >= 2 && units < job->folds)
        ew_log(host, EW_LOG_NOTE, "%s, so AIPW uses %ld folds, not %ld", size, units,
               (long)job->folds);
    job->folds = units < 2 ? 0 : units < job->folds ? units : job->folds;
    return EW_OK;
}

/* Folds have equal numbers of clusters, however uneven those are, so that each gets every arm. */
static ew_status make_ring(const ew_host *host, fitting *job) {
    const ew_rows *rows = job->request->rows;
    int64_t units = 0;
    for (int64_t place = 0; place < rows->count; place++)
        units += starts_unit(rows, job->order, place);
    for (int64_t place = 0, unit = 0, fold = 0; place < rows->count; place++)
        if (starts_unit(rows, job->order, place) && unit++ == units * fold / job->folds)
            job->starts[fold++] = place;
    job->starts[job->folds] = rows->count;
    memcpy(job->order + rows->count, job->order, rows->count * sizeof *job->order);
    return ew_rows_select(host, rows, job->order, rows->count + job->starts[job->folds - 1],
                          &job->ring);
}

static ew_status predict_outcomes(const ew_host *host, const ew_component *model,
                                  const ew_rows *others, const ew_rows *fold, uint64_t seed,
                                  double *means) {
    ew_fit *fit;
    EW_TRY(ew_models(host)->fit(host, model, others, seed, &fit));
    EW_TRY(ew_predict_means(host, fit, fold, seed, means));
    ew_models(host)->discard(host, fit);
    return EW_OK;
}

static ew_status predict_propensities(const ew_host *host, const ew_component *model,
                                      const ew_rows *others, const ew_rows *fold, uint64_t seed,
                                      double *chances) {
    const ew_propensity *fitted;
    EW_TRY(ew_propensity_fit(host, model, others, seed, &fitted));
    EW_TRY(ew_propensity_predict(host, fitted, fold, chances));
    ew_propensity_discard(host, fitted);
    return EW_OK;
}

/* Two tasks a fold, so that an odd number of folds still keeps two cores busy. */
static ew_status fit_part(const ew_host *host, void *context, int64_t task) {
    const fitting *job = context;
    const ew_helper_request *request = job->request;
    double *result = task < job->folds ? job->propensity : job->outcome;
    if (!result)
        return EW_OK;
    const int64_t first = job->starts[task % job->folds], end = job->starts[task % job->folds + 1];
    const int64_t arms = job->ring.schema->treatment_count;
    const ew_rows fold = ew_rows_slice(&job->ring, first, end - first);
    const ew_rows others = ew_rows_slice(&job->ring, end, request->rows->count - fold.count);
    const uint64_t seed = ew_seed_part(job->seed, task);
    double *values = EW_NEW(host, double, (fold.count * arms));
    if (!values)
        return EW_FAILED;
    EW_TRY(task < job->folds
               ? predict_propensities(host, request->propensity, &others, &fold, seed, values)
               : predict_outcomes(host, request->outcome, &others, &fold, seed, values));
    for (int64_t i = 0; i < fold.count; i++)
        memcpy(result + job->order[first + i] * arms, values + i * arms, arms * sizeof *values);
    host->release(host, values);
    return EW_OK;
}

ew_status ew_cross_fit(const ew_host *host, const ew_helper_request *request, int64_t folds,
                       uint64_t seed, ew_helpers *helpers) {
    const ew_rows *rows = request->rows;
    const int64_t cells = rows->count * rows->schema->treatment_count;
    seed = request->repeat ? ew_seed_part(seed, 1 + request->repeat) : seed;
    fitting job = {request, folds, ew_seed_part(seed, 1),
                   .order = EW_NEW(host, int64_t, 2 * rows->count),
                   .starts = EW_NEW(host, int64_t, folds + 1)};
    if (!job.order || !job.starts ||
        (request->helpers & EW_HELPER_OUTCOME && !(job.outcome = EW_NEW(host, double, cells))) ||
        (request->helpers & EW_HELPER_PROPENSITY &&
         !(job.propensity = EW_NEW(host, double, cells))))
        return EW_FAILED;
    EW_TRY(ew_rows_stratify(host, rows, ew_seed_part(seed, 0), job.order));
    EW_TRY(choose_folds(host, &job));
    helpers->fold_count = job.folds;
    if (job.folds == 0)
        return EW_OK;
    EW_TRY(make_ring(host, &job));
    EW_TRY(host->parallel(host, 2 * job.folds, fit_part, &job));
    ew_rows_release(host, &job.ring);
    helpers->outcome = job.outcome;
    helpers->propensity = job.propensity;
    return EW_OK;
}
