#include "study/study.h"

#include "base/json.h"
#include "base/scope.h"
#include "run/data.h"
#include "run/run.h"
#include "study/folder.h"
#include "study/progress.h"
#include "study/results.h"
#include "study/workers.h"

typedef struct {
    const ew_host *host;
    const pipeline *study;
    const study_plan *plan;
    const study_request *request;
    int64_t *pending; /* run numbers: an entry's replicates are consecutive */
    int64_t pending_count, share_count;
    run_job lone; /* in the worker of a lone run, once it has its data */
    ew_status refusal;
    progress_meter meter;
} campaign;

static run_job job_of(const campaign *work, int64_t task) {
    const int64_t run = work->pending[task], replicates = work->study->replicate_count;
    return (run_job){.pipeline = work->study,
                     .entry = &work->plan->entries[run / replicates],
                     .replicate = work->study->replicates[run % replicates],
                     .out = work->request->out};
}

static const char *describe_job(const ew_host *host, const run_job *job) {
    return scope_format(host, "%s, replicate %ld",
                        entry_title(host, job->entry->label, job->entry->variant),
                        (long)job->replicate);
}

static campaign find_pending(const ew_host *host, const pipeline *study, const study_plan *plan,
                             const study_request *request) {
    const int64_t total = plan->entry_count * study->replicate_count;
    campaign work = {.host = host,
                     .study = study,
                     .plan = plan,
                     .request = request,
                     .pending = NEW(host, int64_t, total)};
    for (int64_t run = request->shard; run < total; run += request->shard_count) {
        work.pending[work.pending_count] = run;
        const run_job job = job_of(&work, work.pending_count);
        const char *name = run_name(host, job.entry->folder, job.replicate);
        work.pending_count += !run_is_finished(host, request->out, name);
        work.share_count++;
        host->release(host, name);
    }
    return work;
}

/* Loads one variant of the data, in a worker, and checks every pending model against it. */
static ew_status check_data(const ew_host *host, void *context, int64_t index) {
    const campaign *work = context;
    const pipeline *study = work->study;
    const ew_component *dataset = study->datasets.items[index].component;
    const int64_t last = study->replicates[study->replicate_count - 1];
    const study_entry *checked = NULL;
    const ew_data *data = NULL;
    const ew_host *scope = scope_open(host);
    journal_of(host)->echo = index == 0;
    for (int64_t task = 0; task < work->pending_count; task++) {
        const study_entry *entry = job_of(work, task).entry;
        if (entry->dataset != dataset || entry == checked)
            continue;
        if (!data)
            TRY_AT(host, data_load(scope, dataset, study->seed, study->replicates[0], &data), "%s",
                   dataset->place);
        EW_TRY(run_validate(scope, study, entry, data));
        checked = entry;
    }
    scope_close(scope);
    journal_of(host)->echo = false;
    if (checked && study->replicate_count > 1)
        TRY_AT(host, data_load(host, dataset, study->seed, last, &data), "%s: replicate %ld",
               dataset->place, (long)last);
    return EW_OK;
}

/* Only bad input stops the study. A dataset that crashes here will fail its own runs. */
static void finish_check(void *context, const task_outcome *outcome) {
    campaign *work = context;
    const bool stops =
        outcome->status == EW_BAD_INPUT || (outcome->status != EW_OK && work->request->dry_run);
    if (!stops || work->refusal != EW_OK)
        return;
    work->refusal = outcome->status;
    work->host->log(work->host, EW_LOG_ERROR, outcome->cause);
}

static ew_status open_folder(const ew_host *host, const campaign *work) {
    EW_TRY(folder_prepare(host, work->request->out));
    return results_publish_manifest(host, work->request->out, work->plan->manifest);
}

static ew_status prepare(campaign *work) {
    const worker_plan checks = {.count = work->pending_count ? work->study->datasets.count : 0,
                                .cores = work->request->jobs,
                                .timeout = work->study->timeout,
                                .context = work,
                                .check = check_data,
                                .finish = finish_check};
    EW_TRY(run_workers(work->host, &checks));
    if (work->refusal != EW_OK || work->request->dry_run)
        return work->refusal;
    return open_folder(work->host, work);
}

ew_status study_prepare(const ew_host *host, const pipeline *study, const study_plan *plan,
                        const study_request *request) {
    campaign work = find_pending(host, study, plan, request);
    EW_TRY(results_check_folder(host, request->out));
    return prepare(&work);
}

/* A lone run is checked by its own worker, so that a large file is read only once. */
static bool is_lone(const campaign *work) {
    return work->pending_count == 1 && work->study->replicate_count == 1 && !work->request->dry_run;
}

static ew_status check_lone_run(const ew_host *host, void *context, int64_t task) {
    campaign *work = context;
    run_job *job = &work->lone;
    *job = job_of(work, task);
    journal_of(host)->echo = true;
    TRY_AT(host, run_load(host, job), "%s", job->entry->dataset->place);
    journal_of(host)->echo = false;

    /* A journal of its own keeps the check's notes out of the run's record. */
    const ew_host *scope = scope_open_root(host);
    journal_of(scope)->echo = true;
    const ew_status status = run_validate(scope, work->study, job->entry, job->data);
    if (status != EW_OK)
        host->log(host, EW_LOG_ERROR, journal_of(scope)->error);
    scope_close(scope);
    return status == EW_OK ? open_folder(host, work) : status;
}

static ew_status perform(const ew_host *host, void *context, int64_t task) {
    const campaign *work = context;
    return run_perform(host, work->lone.data ? work->lone : job_of(work, task));
}

static void finish_run(void *context, const task_outcome *outcome) {
    campaign *work = context;
    if (!outcome->checked)
        finish_check(work, outcome);
    if (!outcome->checked && work->refusal == EW_OK)
        work->refusal = open_folder(work->host, work);
    if (work->refusal != EW_OK)
        return;
    const ew_host *scope = scope_open(work->host);
    const run_job job = job_of(work, outcome->index);
    const char *cause = outcome->status == EW_OK ? NULL : outcome->cause;
    if (cause)
        run_record_failure(scope, job.out, run_name(scope, job.entry->folder, job.replicate),
                           cause);
    progress_finish_run(&work->meter, describe_job(scope, &job), outcome->seconds, cause);
    scope_close(scope);
}

static void tick(void *context, double running) {
    progress_tick(&((campaign *)context)->meter, running);
}

static void list_pending(const campaign *work) {
    for (int64_t task = 0; task < work->pending_count; task++) {
        const ew_host *scope = scope_open(work->host);
        const run_job job = job_of(work, task);
        puts(describe_job(scope, &job));
        scope_close(scope);
    }
    printf("%ld runs: %ld to do, %ld finished\n", (long)work->share_count,
           (long)work->pending_count, (long)(work->share_count - work->pending_count));
}

ew_status study_run(const ew_host *host, const pipeline *study, const study_request *request) {
    study_plan plan;
    EW_TRY(plan_study(host, study, &plan));
    campaign work = find_pending(host, study, &plan, request);
    EW_TRY(results_check_folder(host, request->out));
    if (!is_lone(&work))
        EW_TRY(prepare(&work));
    if (request->dry_run) {
        list_pending(&work);
        return EW_OK;
    }
    if (work.pending_count < work.share_count)
        fprintf(stderr, "%ld of %ld runs are finished already\n",
                (long)(work.share_count - work.pending_count), (long)work.share_count);

    work.meter = progress_begin(work.pending_count);
    const worker_plan runs = {.count = work.pending_count,
                              .cores = request->jobs,
                              .timeout = study->timeout,
                              .context = &work,
                              .check = is_lone(&work) ? check_lone_run : NULL,
                              .work = perform,
                              .finish = finish_run,
                              .tick = tick};
    const ew_status status = run_workers(host, &runs);
    progress_clear(&work.meter);
    EW_TRY(status);
    EW_TRY(work.refusal);
    EW_TRY(results_build(host, request->out, plan.manifest, work.pending_count == 0));
    if (work.meter.failed > 0)
        return EW_FAIL(host,
                       "%ld of %ld runs failed; the causes are above and in %s. Run the same "
                       "command to try them again",
                       (long)work.meter.failed, (long)work.share_count,
                       path_join(host, request->out, "failures.csv"));
    return EW_OK;
}
