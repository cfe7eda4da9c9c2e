#include "run/model_file.h"

#include "advice/stand_ins.h"
#include "base/archive.h"
#include "base/digest.h"
#include "base/files.h"
#include "base/journal.h"
#include "pipeline/component.h"
#include "store/record.h"
#include "store/schema.h"

#include <stdlib.h>

typedef struct {
    const char *label;
    json_t *policy;
} saved_policy;

typedef struct {
    ew_schema schema;
    json_t *model, *sampler, *propensity;
    LIST_OF(saved_policy) policies;
    const char *seed, *open_question;
    double level;
    int64_t training_rows;
    ew_dose_range doses;
} description;

static const json_field policy_fields[] = {{"label", FIELD(saved_policy, label, AS_TEXT)},
                                           {"policy", FIELD(saved_policy, policy, AS_JSON)},
                                           {0}};

static const json_field dose_fields[] = {
    {"usual", ITEMS(ew_dose_range, usual, AS_LIST, bare_number)},
    {"stretches", ITEMS(ew_dose_range, stretches, AS_LIST, bare_number)},
    {"cuts", ITEMS(ew_dose_range, cuts, AS_LIST, bare_number)},
    {"shares", ITEMS(ew_dose_range, shares, AS_LIST, bare_number)},
    {0}};

static const json_field description_fields[] = {
    {"schema", FIELD(description, schema, AS_STRUCT), schema_fields},
    {"model", FIELD(description, model, AS_JSON)},
    {"sampler", FIELD(description, sampler, AS_JSON)},
    {"policies", ITEMS(description, policies, AS_LIST, policy_fields)},
    {"seed", FIELD(description, seed, AS_TEXT)},
    {"level", FIELD(description, level, AS_NUMBER)},
    {"training_rows", FIELD(description, training_rows, AS_INTEGER)},
    {"propensity", FIELD(description, propensity, AS_JSON)},
    {"open_question", FIELD(description, open_question, AS_NAME)},
    {"doses", FIELD(description, doses, AS_STRUCT), dose_fields},
    {0}};

static const char *const score_arrays[] = {"scores.covariates", "scores.factual"};

static bool has_mode(const predictor *fitted, int factual) {
    return factual ? predictor_can(fitted, EW_MODEL_FACTUAL)
                   : !predictor_can(fitted, EW_MODEL_NEEDS_FACTUAL);
}

static const ew_archive *policy_part(const ew_host *host, const tensor_file *file, int64_t index) {
    return archive_part(host, tensors_archive(file), ew_format(host, "policy%ld", (long)index));
}

static ew_status save_policy(const ew_host *host, const predictor *fitted,
                             const fitted_policy *policy, const ew_archive *part) {
    const loaded_plugin *plugin = policy->component->plugin;
    for (int factual = 0; factual < 2; factual++)
        if (has_mode(fitted, factual))
            EW_TRY(part->write(part, score_arrays[factual], EW_F64, fitted->training_count,
                               policy->training_scores[factual]));
    if (!plugin->policy.save)
        return EW_OK;
    part = NEED(archive_part(host, part, "state"));
    return plugin_status(host, plugin->about.name, plugin->policy.save(host, policy->state, part));
}

ew_status predictor_save(const ew_host *host, const predictor *fitted, const tensor_file **result) {
    tensor_file *file = NEED(tensors_new(host));
    const ew_archive *part = NEED(archive_part(host, tensors_archive(file), "sampler"));
    *result = file;
    /* The ABI does not promise that a state which was loaded can be saved. */
    EW_TRY(fitted->origin
               ? tensors_share(fitted->origin, "sampler/", file)
               : plugin_status(host, NULL,
                               fitted->sampler->plugin->sampler.save(host, fitted->state, part)));
    description saved = {*fitted->schema,        fitted->model->json,
                         fitted->sampler->json,  .seed = NEED(digest_print(host, fitted->seed)),
                         .level = fitted->level, .training_rows = fitted->training_count};
    saved.open_question = fitted->open_question;
    saved.doses = fitted->dose_range;
    EW_TRY(ew_reference_save(&fitted->reference, fitted->schema, tensors_archive(file)));
    if (fitted->propensity) {
        saved.propensity = fitted->propensity_component->json;
        EW_TRY(ew_propensity_save(host, fitted->propensity, tensors_archive(file)));
    }
    if (fitted->unseen.pairs)
        EW_TRY(ew_unseen_save(&fitted->unseen, fitted->schema, tensors_archive(file)));
    if (fitted->stand_ins.count > 0)
        EW_TRY(ew_stand_ins_save(&fitted->stand_ins, tensors_archive(file)));
    FOR_EACH (const fitted_policy, policy, fitted->policies) {
        EW_TRY(
            save_policy(host, fitted, policy, NEED(policy_part(host, file, saved.policies.count))));
        NEED(ADD(host, saved.policies, (saved_policy){policy->label, policy->component->json}));
    }
    EW_TRY(fields_put(host, description_fields, &saved, tensors_description(file)));
    return fields_put(host, remarks_fields, &fitted->said, tensors_description(file));
}

static ew_status load_component(const ew_host *host, json_t *json, uint32_t kind,
                                const ew_component **component) {
    const char *place = NEED(ew_format(host, "the saved %s", kind_name(kind)));
    return component_resolve(&(resolver){.host = host}, NEED(tree_from_json(host, place, json)),
                             kind, component);
}

static ew_status load_policy(const ew_host *host, const saved_policy *saved, predictor *fitted) {
    const ew_archive *part = NEED(policy_part(host, fitted->origin, fitted->policies.count));
    fitted_policy *policy =
        NEED(ADD(host, fitted->policies, (fitted_policy){.label = saved->label}));
    EW_TRY(load_component(host, saved->policy, EW_KIND_POLICY, &policy->component));
    const loaded_plugin *plugin = policy->component->plugin;
    for (int factual = 0; factual < 2; factual++) {
        if (!has_mode(fitted, factual))
            continue;
        const int64_t count = part->count(part, score_arrays[factual]);
        if (count < 1 || count != fitted->training_count ||
            (plugin->policy.needs & EW_POLICY_NEEDS_PROPENSITY && !fitted->propensity))
            return EW_REFUSE(host, "the policy '%s' was not saved whole; %s", policy->label,
                             ew_refit(host));
        policy->training_scores[factual] = NEED(NEW(host, double, count));
        EW_TRY(part->read(part, score_arrays[factual], EW_F64, count,
                          policy->training_scores[factual]));
    }
    if (!plugin->policy.load)
        return EW_OK;
    part = NEED(archive_part(host, part, "state"));
    return plugin_status(host, plugin->about.name,
                         plugin->policy.load(host, policy->component->settings, fitted->schema,
                                             part, &policy->state));
}

ew_status predictor_load(const ew_host *host, const tensor_file *file, predictor *fitted) {
    description *saved = NEED(NEW(host, description, 1));
    EW_TRY(fields_from_json(host, description_fields, tensors_description(file), saved));
    if (!(saved->level > 0 && saved->level < 1))
        return EW_REFUSE(host, "it holds no saved model; %s", ew_refit(host));
    *fitted = (predictor){.schema = &saved->schema,
                          .training_count = saved->training_rows,
                          .seed = strtoull(saved->seed, NULL, 16),
                          .level = saved->level,
                          .open_question = saved->open_question,
                          .dose_range = saved->doses,
                          .doses = saved->doses.usual,
                          .origin = file};
    if (saved->schema.treatment_kind == EW_TREATMENT_DOSE && !ew_dose_range_is_whole(&saved->doses))
        return ew_refuse_damaged(host, "range of doses");
    EW_TRY(schema_complete(host, &saved->schema));
    EW_TRY(load_component(host, saved->model, EW_KIND_MODEL, &fitted->model));
    EW_TRY(load_component(host, saved->sampler, EW_KIND_SAMPLER, &fitted->sampler));
    EW_TRY(predictor_fit_model(host, fitted, NULL, 0));
    EW_TRY(ew_reference_load(host, fitted->schema, tensors_archive(file), &fitted->reference));
    if (saved->propensity) {
        EW_TRY(
            load_component(host, saved->propensity, EW_KIND_MODEL, &fitted->propensity_component));
        EW_TRY(ew_propensity_load(host, fitted->propensity_component,
                                  NEED(propensity_schema(host, fitted)), tensors_archive(file),
                                  &fitted->propensity));
    }
    EW_TRY(ew_unseen_load(host, fitted->schema, tensors_archive(file), &fitted->unseen));
    EW_TRY(ew_stand_ins_load(host, fitted->schema, tensors_archive(file), &fitted->stand_ins));
    FOR_EACH (const saved_policy, policy, saved->policies)
        EW_TRY(load_policy(host, policy, fitted));
    return EW_OK;
}

ew_status predictor_read(const ew_host *host, const char *path, predictor *fitted) {
    tensor_file *file;
    if (!path_exists(path))
        return EW_REFUSE(host,
                         "%s does not exist; run the pipeline with `keep: {models: on}`, or delete "
                         "that run's folder and run it again",
                         path);
    EW_TRY(tensors_read(host, path, &file));
    return add_context(host, predictor_load(host, file, fitted), "%s", path);
}
