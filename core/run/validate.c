/* The checks that need the data's schema, made before any training. */
#include "base/scope.h"
#include "host/fits.h"
#include "run/data.h"
#include "run/predictor.h"
#include "run/run.h"

bool wants_aipw(const pipeline *study, const ew_schema *schema) {
    if (study->aipw.wanted == AIPW_WHERE_APT)
        return !is_bundle(schema) && schema->image_height == 0;
    return study->aipw.wanted == AIPW_ON;
}

static ew_status validate_model(const ew_host *host, const char *role, const ew_component *model,
                                const ew_schema *schema) {
    TRY_AT(host, host_models.validate(host, model, schema), "%s: %s", model->place, role);
    return EW_OK;
}

static ew_status validate_policies(const ew_host *host, const pipeline *study,
                                   const study_entry *entry, const ew_schema *schema) {
    for (int64_t i = 0; i < study->policy_count; i++) {
        const labelled_policy *policy = &study->policies[i];
        const uint32_t needs = policy->component->plugin->policy.needs;
        if (needs & EW_POLICY_NEEDS_DRAWS && sampler_draw_count(entry->sampler, entry->model) < 2)
            return EW_REFUSE(host,
                             "%s: the policy '%s' needs draws, and the model '%s' gives one answer "
                             "only; give it a sampler that refits it, or remove one of the two",
                             entry->model->place, policy->label, entry->label);
        if (needs & EW_POLICY_NEEDS_PROPENSITY && is_bundle(schema))
            return EW_REFUSE(host,
                             "%s: the policy '%s' needs a propensity for each arm, and this "
                             "treatment is a bundle; use a policy that reads the draws",
                             policy->component->place, policy->label);
    }
    return study->propensity ? validate_model(host, "the propensity model", study->propensity,
                                              ew_regression_schema(host, schema, EW_OUTCOME_BINARY))
                             : EW_OK;
}

static ew_status validate_aipw(const ew_host *host, const pipeline *study,
                               const ew_schema *schema) {
    const aipw_settings *aipw = &study->aipw;
    if (is_bundle(schema))
        return EW_REFUSE(host, "%s: 'aipw' needs arms, and this treatment is a bundle; remove it",
                         study->path);
    if (aipw->outcome->plugin->model.abilities & EW_MODEL_NEEDS_FACTUAL)
        return EW_REFUSE(
            host, "%s: aipw's outcome model must predict from covariates alone; choose another",
            aipw->outcome->place);
    EW_TRY(validate_model(host, "aipw's outcome model", aipw->outcome, schema));
    return validate_model(host, "aipw's propensity model", aipw->propensity,
                          ew_regression_schema(host, schema, EW_OUTCOME_BINARY));
}

ew_status run_validate(const ew_host *host, const pipeline *study, const study_entry *entry,
                       const ew_data *data) {
    const ew_schema *schema = data->train->rows->schema;
    EW_TRY(validate_model(host, scope_format(host, "the model '%s'", entry->label), entry->model,
                          schema));
    EW_TRY(validate_policies(host, study, entry, schema));
    if (study->probe && data->train->hidden_count == 0)
        return EW_REFUSE(host, "%s: this dataset has no hidden values to probe for; remove 'probe'",
                         study->probe->place);
    if (study->probe)
        EW_TRY(validate_model(host, "the probe", study->probe,
                              ew_regression_schema(host, schema, EW_OUTCOME_CONTINUOUS)));
    return wants_aipw(study, schema) ? validate_aipw(host, study, schema) : EW_OK;
}
