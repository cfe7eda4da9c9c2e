/* A predictor as model.safetensors. docs/formats.md describes the layout. */
#include "base/digest.h"
#include "base/files.h"
#include "base/json.h"
#include "base/scope.h"
#include "run/predictor.h"
#include "store/schema.h"

#include <stdlib.h>

static const char *const score_arrays[] = {"scores.covariates", "scores.factual"};

static bool has_mode(const predictor *fitted, int factual) {
    return factual ? predictor_can(fitted, EW_MODEL_FACTUAL)
                   : !predictor_can(fitted, EW_MODEL_NEEDS_FACTUAL);
}

static const ew_archive *policy_part(const ew_host *host, const tensor_file *file, int64_t index) {
    return archive_part(host, tensors_archive(file), scope_format(host, "policy%ld", (long)index));
}

static ew_status save_policy(const ew_host *host, const predictor *fitted, int64_t index,
                             const tensor_file *file) {
    const fitted_policy *policy = &fitted->policies[index];
    const loaded_plugin *plugin = policy->component->plugin;
    const ew_archive *part = policy_part(host, file, index);
    json_array_append_new(
        json_object_get(tensors_description(file), "policies"),
        json_pack("{so sO}", "label", json_text(policy->label), "policy", policy->component->json));
    for (int factual = 0; factual < 2; factual++)
        if (has_mode(fitted, factual))
            EW_TRY(part->write(part, score_arrays[factual], EW_F64, fitted->training_count,
                               policy->training_scores[factual]));
    if (!plugin->policy.save)
        return EW_OK;
    return plugin_status(
        host, plugin->about.name,
        plugin->policy.save(host, policy->state, archive_part(host, part, "state")));
}

static ew_status save(const ew_host *host, const predictor *fitted, const char *path) {
    const tensor_file *file = tensors_new(host);
    const ew_archive *archive = tensors_archive(file);
    json_object_update_new(tensors_description(file),
                           json_pack("{so sO sO s[] ss sf sI}", "schema",
                                     schema_to_json(fitted->schema), "model", fitted->model->json,
                                     "sampler", fitted->sampler->json, "policies", "seed",
                                     digest_print(host, fitted->seed), "level", fitted->level,
                                     "training_rows", (json_int_t)fitted->training_count));
    EW_TRY(plugin_status(host, NULL,
                         fitted->sampler->plugin->sampler.save(
                             host, fitted->state, archive_part(host, archive, "sampler"))));
    if (fitted->propensity) {
        json_object_set(tensors_description(file), "propensity",
                        fitted->propensity_component->json);
        EW_TRY(ew_propensity_save(host, fitted->propensity, archive));
    }
    for (int64_t i = 0; i < fitted->policy_count; i++)
        EW_TRY(save_policy(host, fitted, i, file));
    return file_write(host, path, tensors_write, file);
}

ew_status predictor_save(const ew_host *host, const predictor *fitted, const char *path) {
    const ew_host *scope = scope_open(host);
    const ew_status status = save(scope, fitted, path);
    scope_close(scope);
    return status;
}

static ew_status load_component(const ew_host *host, const json_t *owner, const char *key,
                                uint32_t kind, const ew_component **component) {
    const node *spec =
        tree_from_json(host, scope_format(host, "the saved %s", key), json_object_get(owner, key));
    return component_resolve(&(resolver){.host = host}, spec, kind, component);
}

static ew_status load_policy(const ew_host *host, const tensor_file *file, int64_t index,
                             predictor *fitted) {
    const json_t *saved =
        json_array_get(json_object_get(tensors_description(file), "policies"), index);
    const ew_archive *part = policy_part(host, file, index);
    fitted_policy *policy = &fitted->policies[index];
    policy->label = json_text_at(saved, "label");
    EW_TRY(load_component(host, saved, "policy", EW_KIND_POLICY, &policy->component));
    const loaded_plugin *plugin = policy->component->plugin;
    for (int factual = 0; factual < 2; factual++) {
        if (!has_mode(fitted, factual))
            continue;
        const int64_t count = part->count(part, score_arrays[factual]);
        if (count < 1 || count != fitted->training_count ||
            (plugin->policy.needs & EW_POLICY_NEEDS_PROPENSITY && !fitted->propensity))
            return EW_REFUSE(host, "the policy '%s' was not saved whole; run the pipeline again",
                             policy->label);
        policy->training_scores[factual] = NEW(host, double, count);
        EW_TRY(part->read(part, score_arrays[factual], EW_F64, count,
                          policy->training_scores[factual]));
    }
    if (!plugin->policy.load)
        return EW_OK;
    return plugin_status(host, plugin->about.name,
                         plugin->policy.load(host, policy->component->settings, fitted->schema,
                                             archive_part(host, part, "state"), &policy->state));
}

ew_status predictor_load(const ew_host *host, const tensor_file *file, predictor *fitted) {
    const json_t *saved = tensors_description(file);
    const ew_archive *archive = tensors_archive(file);
    *fitted = (predictor){
        .seed = strtoull(json_text_at(saved, "seed"), NULL, 16),
        .level = json_number_at(saved, "level"),
        .training_count = json_integer_value(json_object_get(saved, "training_rows")),
        .policy_count = (int64_t)json_array_size(json_object_get(saved, "policies")),
    };
    if (fitted->level <= 0 || fitted->level >= 1)
        return EW_REFUSE(host, "it holds no saved model; run the pipeline again");
    EW_TRY(schema_from_json(host, json_object_get(saved, "schema"), &fitted->schema));
    EW_TRY(load_component(host, saved, "model", EW_KIND_MODEL, &fitted->model));
    EW_TRY(load_component(host, saved, "sampler", EW_KIND_SAMPLER, &fitted->sampler));
    fitted->draws = sampler_draw_count(fitted->sampler, fitted->model);
    EW_TRY(plugin_status(host, NULL,
                         fitted->sampler->plugin->sampler.load(
                             host, fitted->sampler->settings, fitted->model, fitted->schema,
                             archive_part(host, archive, "sampler"), &fitted->state)));
    if (json_object_get(saved, "propensity")) {
        EW_TRY(load_component(host, saved, "propensity", EW_KIND_MODEL,
                              &fitted->propensity_component));
        EW_TRY(ew_propensity_load(host, fitted->propensity_component, fitted->schema, archive,
                                  &fitted->propensity));
    }
    fitted->policies = NEW(host, fitted_policy, fitted->policy_count);
    for (int64_t i = 0; i < fitted->policy_count; i++)
        EW_TRY(load_policy(host, file, i, fitted));
    return EW_OK;
}
