#include "run/run.h"

#include "base/files.h"
#include "base/json.h"
#include "base/parallel.h"
#include "base/scope.h"
#include "run/data.h"
#include "run/evaluate.h"
#include "run/predictions.h"
#include "run/record.h"
#include "study/folder.h"

#include <stdlib.h>

ew_status run_load(const ew_host *host, run_job *job) {
    const study_entry *entry = job->entry;
    const double start = seconds_now();
    EW_TRY(data_load(host, entry->dataset, job->pipeline->seed, job->replicate, &job->data));
    uint64_t stamp = 0;
    EW_TRY(component_digest(host, entry->dataset, BY_STAMP, &stamp));
    if (stamp != entry->data_stamp)
        return EW_FAIL(host, "the data changed while the study was running; run it again");
    job->load_seconds = seconds_now() - start;
    return EW_OK;
}

static ew_status make_propensity(const ew_host *host, const run_job *job, const tensor_file *file) {
    const ew_propensity *fitted;
    EW_TRY(ew_propensity_fit(host, job->pipeline->propensity, job->data->train->rows,
                             seed_for(job->pipeline->seed, job->replicate, SEED_PROPENSITY),
                             &fitted));
    return ew_propensity_save(host, fitted, tensors_archive(file));
}

static ew_status fit_policies(const ew_host *host, const run_job *job, predictor *fitted) {
    const pipeline *study = job->pipeline;
    fitted->policy_count = study->policy_count;
    fitted->policies = NEW(host, fitted_policy, study->policy_count);
    for (int64_t i = 0; i < study->policy_count; i++)
        fitted->policies[i] = (fitted_policy){.label = study->policies[i].label,
                                              .component = study->policies[i].component};
    if (study->propensity) {
        const tensor_file *file;
        uint64_t digest = 0;
        fitted->propensity_component = study->propensity;
        EW_TRY(component_digest(host, study->propensity, BY_CONTENT, &digest));
        EW_TRY(once_a_replicate(host, job, "propensity", digest, make_propensity, &file));
        EW_TRY(ew_propensity_load(host, study->propensity, fitted->schema, tensors_archive(file),
                                  &fitted->propensity));
    }
    return predictor_fit_policies(host, fitted, job->data->train->rows);
}

typedef struct {
    const ew_data *data;
    const evaluation *predicted;
} prediction_source;

typedef struct {
    int64_t number;
    const estimates *from;
    int64_t row;
} row_place;

static prediction find_prediction(const void *order, int64_t index) {
    const row_place *place = (const row_place *)order + index;
    return (prediction){.from = place->from, .row = place->row, .number = place->number};
}

static int by_number(const void *a, const void *b) {
    const int64_t left = ((const row_place *)a)->number, right = ((const row_place *)b)->number;
    return (left > right) - (left < right);
}

/* Both splits, in the order of the data's source. */
static ew_status write_predictions(const ew_host *host, FILE *file, const void *context) {
    const prediction_source *source = context;
    const scored_split *splits = source->predicted->splits;
    row_place *order = NEW(host, row_place, splits[0].estimated.count + splits[1].estimated.count);
    int64_t count = 0;
    for (int32_t s = 0; s < source->predicted->count; s++)
        for (int32_t i = 0; i < splits[s].estimated.count; i++)
            order[count++] =
                (row_place){row_number(source->data, splits[s].split, i), &splits[s].estimated, i};
    qsort(order, count, sizeof *order, by_number);
    return predictions_write(host, file, source->data->train->rows->schema, count, find_prediction,
                             order);
}

/* Records the time since the last lap. */
static void lap(json_t *record, const char *stage, double *since) {
    const double now = seconds_now();
    json_object_set_new(json_object_get(record, "seconds"), stage, json_real(now - *since));
    *since = now;
}

static ew_status work(const ew_host *host, run_job *job, const char *staging) {
    const pipeline *study = job->pipeline;
    if (!job->data)
        EW_TRY(run_load(host, job));
    double clock = seconds_now() - job->load_seconds, start = clock;
    json_t *record = record_begin(host, job);
    lap(record, "load", &clock);

    predictor fitted = {.model = job->entry->model,
                        .sampler = job->entry->sampler,
                        .seed = seed_for(study->seed, job->replicate, SEED_DRAWS),
                        .level = study->level};
    EW_TRY(predictor_fit_model(host, &fitted, job->data->train->rows,
                               seed_for(study->seed, job->replicate, SEED_FIT)));
    lap(record, "fit", &clock);
    EW_TRY(fit_policies(host, job, &fitted));
    lap(record, "policies", &clock);

    evaluation predicted;
    EW_TRY(evaluation_predict(host, job->data, &fitted, &predicted));
    lap(record, "predict", &clock);
    EW_TRY(evaluation_score(host, job, &fitted, &predicted, record));
    lap(record, "score", &clock);

    if (study->keep_models)
        EW_TRY(predictor_save(host, &fitted, path_join(host, staging, MODEL_FILE)));
    if (study->keep_predictions)
        EW_TRY(file_write(host, path_join(host, staging, PREDICTIONS_FILE), write_predictions,
                          &(prediction_source){.data = job->data, .predicted = &predicted}));
    lap(record, "write", &clock);
    lap(record, "total", &start);
    record_end(host, record);
    return file_write(
        host, path_join(host, staging, RECORD_FILE), write_string,
        scope_format(host, "%s\n",
                     json_print(host, record, JSON_INDENT(1) | JSON_REAL_PRECISION(15))));
}

ew_status run_perform(const ew_host *host, run_job job) {
    const char *run = run_name(host, job.entry->folder, job.replicate), *staging;
    EW_TRY(folder_lock(host, job.out, run));
    if (run_is_finished(host, job.out, run))
        return EW_OK;
    EW_TRY(run_stage(host, job.out, run, &staging));
    EW_TRY(work(host, &job, staging));
    return run_publish(host, job.out, run);
}
