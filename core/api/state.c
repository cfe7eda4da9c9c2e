#include "api/state.h"

#include "base/journal.h"
#include "base/json.h"
#include "run/estimators.h"
#include "run/model_file.h"
#include "store/folder.h"
#include "store/parts.h"
#include "store/release1.h"

#include <string.h>

/* The packages set this key where their user chose no model. */
static const char optional_key[] = "model_is_default";

static ew_status describe_one_run(analysis_state *state, const pipeline *study, run_job *job) {
    const labelled_model *model = study->models.items;
    if (study->datasets.count > 1 || study->replicates.count > 1 || study->models.count > 1 ||
        (model && model->models.count * model->samplers.count > 1))
        return EW_REFUSE(state->host,
                         "this pipeline has several runs; keep one model, with no sweep or "
                         "replicates, or give it to `elsewise run`");
    *job = (run_job){study,
                     model ? model->label : "",
                     "",
                     study->datasets.items->component,
                     model ? model->models.items->component : NULL,
                     model ? model->samplers.items->component : NULL,
                     study->replicates.items[0],
                     .fetch = fetch_from_memory};
    state->study = (manifest){RESULTS_VERSION, study->seed, study->path, .level = study->level};
    NEED(ADD(state->host, state->study.replicates, job->replicate));
    NEED(ADD(state->host, state->study.entries, (manifest_entry){job->label, "", .folder = ""}));
    return EW_OK;
}

static ew_status plan_run(analysis_state *state, const node *root, run_job *job) {
    pipeline *study = NEED(NEW(state->host, pipeline, 1));
    EW_TRY(pipeline_from_tree(state->host, "pipeline", root, study));
    return describe_one_run(state, study, job);
}

/* No model takes a dose, and only the data show whether the treatment is one. Most designs have no
 * use for a model either. */
static ew_status drop_unfit_model(analysis_state *state, const node *root, run_job *job) {
    if (!job->data->train->dose && job->pipeline->models_apply)
        return EW_OK;
    run_job plain;
    root = NEED(tree_set(state->host, root, "models", NULL));
    EW_TRY(plan_run(state, NEED(tree_set(state->host, root, "policies", NULL)), &plain));
    job->pipeline = plain.pipeline;
    job->label = plain.label;
    job->model = job->sampler = NULL;
    return choose_design(state->host, job);
}

ew_status state_fit(analysis_state *state, const char *yaml) {
    const ew_host *host = state->host;
    memory_cache cache = {.host = host};
    const node *root;
    run_job job;
    EW_TRY(tree_parse(host, "pipeline", yaml, (int64_t)strlen(yaml), &root));
    const bool optional = tree_get(root, optional_key);
    root = optional ? NEED(tree_set(host, root, optional_key, NULL)) : root;
    EW_TRY(plan_run(state, root, &job));
    job.owner = &cache;
    const ew_status loaded = run_load(host, &job);
    repeat_notes(host, job.data_notes);
    EW_TRY(loaded);
    if (optional)
        EW_TRY(drop_unfit_model(state, root, &job));
    if (runtime_of(host)->frame && !runtime_of(host)->frame_read)
        return EW_REFUSE(host,
                         "%s: %s did not read the rows that were given; remove its `path`, or "
                         "give no rows",
                         job.dataset->place, component_name(job.dataset));
    EW_TRY(run_validate(host, &job));
    EW_TRY(run_perform(host, &job, &state->run));
    repeat_notes(host, state->run.record.said);
    return EW_OK;
}

/* Leaves the manifest with one entry. */
static ew_status choose_entry(const ew_host *host, const char *folder, const char *model,
                              manifest *study) {
    const char *titles = "";
    manifest_entry *chosen = NULL;
    int64_t matches = 0;
    FOR_EACH (manifest_entry, entry, study->entries) {
        const char *title = NEED(entry_title(host, entry->label, entry->variant));
        if (strlen(titles) < MESSAGE_SIZE / 8)
            titles = NEED(ew_format(host, "%s%s%s", titles, *titles ? ", " : "", title));
        if (!model || strcmp(model, entry->label) == 0 || strcmp(model, title) == 0) {
            chosen = entry;
            matches++;
        }
    }
    study->entries.items = chosen;
    study->entries.count = 1;
    return matches == 1 ? EW_OK : EW_REFUSE(host, "%s: name one of its models: %s", folder, titles);
}

static const char *run_path(const ew_host *host, const char *folder, const manifest *study,
                            const char *file) {
    const char *run = run_name(host, study->entries.items->folder, study->replicates.items[0]);
    return path_join(host, path_join(host, folder, run), file);
}

static ew_status load(analysis_state *state, const char *folder, const char *model) {
    const ew_host *host = state->host;
    manifest *study = &state->study;
    EW_TRY(manifest_read(host, folder, study));
    EW_TRY(choose_entry(host, folder, model, study));
    for (; study->replicates.count > 0; study->replicates.count--, study->replicates.items++)
        if (path_exists(NEED(run_path(host, folder, study, RECORD_FILE))))
            break;
    if (study->replicates.count == 0)
        return EW_REFUSE(host, "%s has no finished run of that model; run the pipeline again",
                         folder);
    study->replicates.count = 1;
    const char *path = NEED(run_path(host, folder, study, RECORD_FILE));
    EW_TRY(json_read(host, path, &state->saved_record));
    EW_TRY(record_from_json(host, path, state->saved_record, &state->run.record));
    EW_TRY(check_parts(host, study, NEED(path_folder(host, path)), state->saved_record));
    EW_TRY(answers_from_release1(host, state->saved_record, &state->run.record));
    repeat_notes(host, state->run.record.said);
    if (!*study->entries.items->label)
        return EW_OK;
    EW_TRY(predictor_read(host, NEED(run_path(host, folder, study, MODEL_FILE)),
                          &state->run.model.fitted));
    state->saved_model = state->run.model.fitted.origin;
    return EW_OK;
}

ew_status state_load(analysis_state *state, const char *folder, const char *model) {
    const ew_host *locked = NEED(scope_open(state->host));
    const ew_status status = folder_lock_to_read(locked, folder);
    return scope_end(locked, status == EW_OK ? load(state, folder, model) : status);
}
