#include "cli/check/instance.h"

#include "base/journal.h"
#include "cli/check/stand_in.h"
#include "host/data.h"

ew_status settle(const ew_host *host, const char *function, long errors, ew_status status) {
    if (status == EW_OK)
        return EW_OK;
    if (journal_of(host)->error_count == errors)
        return FAULT(host, "`%s` failed with status %d and no message; see EW_FAIL", function,
                     status);
    add_context(host, status, "`%s` failed", function);
    return status == EW_BAD_INPUT ? EW_BAD_INPUT : EW_FAILED;
}

uint32_t abilities_of(const loaded_plugin *plugin) {
    if (plugin->about.kind == EW_KIND_MODEL)
        return plugin->model.abilities;
    const uint32_t served = stand_in_model(false)->plugin->model.abilities & ~EW_MODEL_NO_TREATMENT;
    const bool arms_only =
        (plugin->about.kind == EW_KIND_POLICY &&
         plugin->policy.needs & EW_POLICY_NEEDS_PROPENSITY) ||
        (plugin->about.kind == EW_KIND_ESTIMATOR &&
         plugin->estimator.traits & (EW_ESTIMATOR_NEEDS_HELPERS | EW_ESTIMATOR_DESIGN));
    return arms_only ? served & ~EW_MODEL_BUNDLES : served;
}

bool has_state(const loaded_plugin *plugin) {
    return plugin->about.kind == EW_KIND_POLICY
               ? plugin->policy.fit != NULL
               : plugin->about.kind == EW_KIND_MODEL || plugin->about.kind == EW_KIND_SAMPLER;
}

static ew_status fit_policy(instance *started) {
    const recipe *made = &started->made;
    const ew_policy *policy = &made->component->plugin->policy;
    ew_rows rows = made->data->training;
    rows.outcomes = NULL;
    const ew_evidence training = {.size = sizeof training,
                                  .rows = &rows,
                                  .propensity = policy->needs & EW_POLICY_NEEDS_PROPENSITY
                                                    ? sample_propensities(started->scope, &rows)
                                                    : NULL,
                                  .seed = made->seed};
    return policy->fit
               ? policy->fit(started->scope, made->component->settings, &training, &started->state)
               : EW_OK;
}

static ew_status fit(instance *started) {
    const recipe *made = &started->made;
    const loaded_plugin *plugin = made->component->plugin;
    const void *settings = made->component->settings;
    const ew_rows *rows = &made->data->training;
    switch (plugin->about.kind) {
    case EW_KIND_MODEL:
        return plugin->model.fit(started->scope, settings, rows, made->seed, &started->state);
    case EW_KIND_SAMPLER:
        return plugin->sampler.fit(started->scope, settings, stand_in_model(!made->single_answers),
                                   rows, made->seed, &started->state);
    case EW_KIND_POLICY:
        return fit_policy(started);
    case EW_KIND_ESTIMATOR:
    case EW_KIND_CHECK:
        return EW_OK; /* it has no state, and does its work when it is asked */
    default:
        return data_load(started->scope, made->component, (int64_t)made->seed, 1,
                         (const ew_data **)&started->state);
    }
}

static ew_status load(instance *loaded, const ew_archive *archive) {
    const recipe *made = &loaded->made;
    const loaded_plugin *plugin = made->component->plugin;
    const void *settings = made->component->settings;
    const ew_schema *schema = made->data->training.schema;
    if (plugin->about.kind == EW_KIND_SAMPLER)
        return plugin->sampler.load(loaded->scope, settings, stand_in_model(!made->single_answers),
                                    schema, archive, &loaded->state);
    return (plugin->about.kind == EW_KIND_MODEL ? plugin->model.load : plugin->policy.load)(
        loaded->scope, settings, schema, archive, &loaded->state);
}

/* Loads if there is an archive, and otherwise fits. */
static ew_status make(const ew_host *host, const recipe *made, const ew_archive *archive,
                      instance *result) {
    const loaded_plugin *plugin = made->component->plugin;
    const long errors = journal_of(host)->error_count;
    *result = (instance){.made = *made, .scope = scope_open(host)};
    const ew_status status = archive ? load(result, archive) : fit(result);
    if (plugin->about.kind == EW_KIND_MODEL && plugin->model.destroy && result->state)
        scope_defer(result->scope, plugin->model.destroy, result->state);
    return settle(host, archive || plugin->about.kind == EW_KIND_DATASET ? "load" : "fit", errors,
                  status);
}

ew_status instance_start(const ew_host *host, const recipe *made, instance *started) {
    return make(host, made, NULL, started);
}

ew_status instance_load(const ew_host *host, const recipe *made, const ew_archive *archive,
                        instance *loaded) {
    return make(host, made, archive, loaded);
}

ew_status instance_save(const ew_host *host, const instance *saved, const ew_archive *archive) {
    const loaded_plugin *plugin = saved->made.component->plugin;
    const long errors = journal_of(host)->error_count;
    const ew_host *scope = scope_open(host);
    const ew_status status = (plugin->about.kind == EW_KIND_MODEL ? plugin->model.save
                              : plugin->about.kind == EW_KIND_SAMPLER
                                  ? plugin->sampler.save
                                  : plugin->policy.save)(scope, saved->state, archive);
    scope_close(scope);
    return settle(host, "save", errors, status);
}
