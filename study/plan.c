#include "study/plan.h"

#include "base/files.h"
#include "base/json.h"
#include "base/scope.h"

#include <ctype.h>

json_t *shared_options(const pipeline *study) {
    json_t *options = json_pack("{sf s{sb sb}}", "level", study->level, "keep", "models",
                                study->keep_models, "predictions", study->keep_predictions);
    if (study->policy_count > 0) {
        json_t *policies = json_object(), *rates = json_array();
        for (int64_t i = 0; i < study->policy_count; i++)
            json_object_set(policies, study->policies[i].label, study->policies[i].component->json);
        for (int64_t i = 0; i < study->rate_count; i++)
            json_array_append_new(rates, json_real(study->rates[i]));
        json_object_update_new(options,
                               json_pack("{so so}", "policies", policies, "reject_rates", rates));
    }
    if (study->propensity)
        json_object_set(options, "propensity", study->propensity->json);
    if (study->probe)
        json_object_set(options, "probe", study->probe->json);
    const aipw_settings *aipw = &study->aipw;
    if (aipw->wanted != AIPW_OFF)
        json_object_set_new(options, "aipw",
                            json_pack("{sO sO sI sf sb}", "outcome", aipw->outcome->json,
                                      "propensity", aipw->propensity->json, "folds",
                                      (json_int_t)aipw->folds, "clip", aipw->clip, "required",
                                      aipw->wanted == AIPW_ON));
    return options;
}

static ew_status digest_shared(const ew_host *host, const pipeline *study, uint64_t *digest) {
    *digest = digest_text(0, json_print(host, scope_keep(host, shared_options(study)), 0));
    const ew_component *helpers[] = {study->propensity, study->probe, study->aipw.outcome,
                                     study->aipw.propensity};
    for (int64_t i = 0; i < EW_COUNT(helpers); i++)
        if (helpers[i])
            EW_TRY(component_digest(host, helpers[i], BY_CONTENT, digest));
    for (int64_t i = 0; i < study->policy_count; i++)
        EW_TRY(component_digest(host, study->policies[i].component, BY_CONTENT, digest));
    return EW_OK;
}

/* A label is the user's text, so only its letters and digits go into a folder's name. */
static const char *folder_of(const ew_host *host, const study_entry *entry) {
    char *slug = scope_format(host, "%.40s", entry->label);
    for (char *c = slug; *c; c++)
        if (!isalnum((unsigned char)*c))
            *c = '_';
    return scope_format(host, "runs/%s-%s", slug, digest_print(host, entry->digest));
}

/* An option keeps its bare name unless the model sweeps one of the same name. */
static void add_swept(const ew_host *host, json_t *all, json_t *swept, const json_t *of_model,
                      const char *owner) {
    const char *option;
    json_t *value;
    json_object_foreach (swept, option, value) {
        const bool taken = json_object_get(of_model, option) || json_object_get(all, option);
        json_object_set(all, taken ? scope_format(host, "%s.%s", owner, option) : option, value);
    }
}

/* `entry` comes with its label, its data and the digest of what all runs share. */
static ew_status add_entry(const ew_host *host, study_entry entry, const swept_component *dataset,
                           const swept_component *model, const swept_component *sampler,
                           study_plan *plan) {
    entry.model = model->component;
    entry.sampler = sampler->component;
    entry.swept = scope_keep(host, json_object());
    add_swept(host, entry.swept, dataset->swept, model->swept, "dataset");
    json_object_update(entry.swept, model->swept);
    add_swept(host, entry.swept, sampler->swept, model->swept, "sampler");
    entry.variant = sweep_print(host, entry.swept);

    entry.digest = digest_number(digest_text(entry.digest, entry.label), entry.data_digest);
    EW_TRY(component_digest(host, entry.model, BY_CONTENT, &entry.digest));
    EW_TRY(component_digest(host, entry.sampler, BY_CONTENT, &entry.digest));
    entry.folder = folder_of(host, &entry);
    plan->entries[plan->entry_count++] = entry;
    json_array_append_new(json_object_get(plan->manifest, "entries"),
                          json_pack("{so so sO ss}", "model", json_text(entry.label), "variant",
                                    json_text(entry.variant), "sweep", entry.swept, "folder",
                                    entry.folder));
    return EW_OK;
}

static json_t *begin_manifest(const ew_host *host, const pipeline *study) {
    json_t *replicates = json_array();
    for (int64_t i = 0; i < study->replicate_count; i++)
        json_array_append_new(replicates, json_integer(study->replicates[i]));
    return scope_keep(host,
                      json_pack("{si so sI sf so s[]}", "version", RESULTS_VERSION, "pipeline",
                                json_text(path_name(study->path)), "seed", (json_int_t)study->seed,
                                "level", study->level, "replicates", replicates, "entries"));
}

ew_status plan_study(const ew_host *host, const pipeline *study, study_plan *plan) {
    const variants *datasets = &study->datasets;
    study_entry *bases = NEW(host, study_entry, datasets->count);
    uint64_t shared;
    EW_TRY(digest_shared(host, study, &shared));
    for (int64_t d = 0; d < datasets->count; d++) {
        study_entry *base = &bases[d];
        *base = (study_entry){.dataset = datasets->items[d].component, .digest = shared};
        base->data_digest = digest_number(digest_text(0, ELSEWISE_VERSION), (uint64_t)study->seed);
        EW_TRY(component_digest(host, base->dataset, BY_STAMP, &base->data_stamp));
        EW_TRY(component_digest(host, base->dataset, BY_CONTENT, &base->data_digest));
    }

    int64_t count = 0;
    for (int64_t m = 0; m < study->model_count; m++)
        count += datasets->count * study->models[m].models.count * study->models[m].samplers.count;
    *plan = (study_plan){.entries = NEW(host, study_entry, count),
                         .manifest = begin_manifest(host, study)};
    for (int64_t m = 0; m < study->model_count; m++) {
        const labelled_model *model = &study->models[m];
        for (int64_t d = 0; d < datasets->count; d++) {
            bases[d].label = model->label;
            for (int64_t v = 0; v < model->models.count; v++)
                for (int64_t s = 0; s < model->samplers.count; s++)
                    EW_TRY(add_entry(host, bases[d], &datasets->items[d], &model->models.items[v],
                                     &model->samplers.items[s], plan));
        }
    }
    return EW_OK;
}
