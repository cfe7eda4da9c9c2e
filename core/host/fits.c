#include "host/fits.h"

#include "base/scope.h"
#include "pipeline/component.h"
#include "store/tensors.h"

#include <math.h>

struct ew_fit {
    const ew_host *scope;
    const loaded_plugin *plugin;
    void *state;
};

static const char *name_of(const ew_component *model) {
    return model->plugin->about.name;
}

static uint32_t abilities_of(const ew_component *model) {
    return model->plugin->model.abilities;
}

static const char *what_it_cannot_serve(uint32_t abilities, const ew_schema *schema) {
    if (schema->treatment_kind == EW_TREATMENT_BUNDLE) {
        if (!(abilities & EW_MODEL_BUNDLES))
            return "a bundle of treatments";
    } else if (schema->treatment_count == 1) {
        if (!(abilities & EW_MODEL_NO_TREATMENT))
            return "as a plain regression, with no treatment";
    } else if (schema->treatment_count == 2) {
        if (!(abilities & EW_MODEL_TWO_ARMS))
            return "a treatment of two arms";
    } else if (!(abilities & EW_MODEL_MANY_ARMS)) {
        return "a treatment of more than two arms";
    }
    if (schema->outcome_kind == EW_OUTCOME_BINARY)
        return abilities & EW_MODEL_BINARY_OUTCOME ? NULL : "a binary outcome";
    return abilities & EW_MODEL_CONTINUOUS_OUTCOME ? NULL : "a continuous outcome";
}

static ew_status validate(const ew_host *host, const ew_component *model, const ew_schema *schema) {
    const ew_model *vtable = &model->plugin->model;
    const char *lack = what_it_cannot_serve(vtable->abilities, schema);
    if (lack)
        return EW_REFUSE(host, "%s cannot serve %s; choose another from `elsewise plugins`",
                         name_of(model), lack);
    if (!vtable->validate)
        return EW_OK;
    const ew_host *scope = scope_open(host);
    const ew_status status =
        plugin_status(scope, name_of(model), vtable->validate(scope, model->settings, schema));
    scope_close(scope);
    return status;
}

static ew_fit *begin_fit(const ew_host *host, const ew_component *model) {
    const ew_host *scope = scope_open(host);
    ew_fit *fit = NEW(scope, ew_fit, 1);
    *fit = (ew_fit){.scope = scope, .plugin = model->plugin};
    return fit;
}

static ew_status end_fit(ew_fit *fit, ew_status status, ew_fit **result) {
    if (fit->state && fit->plugin->model.destroy)
        scope_defer(fit->scope, fit->plugin->model.destroy, fit->state);
    status = plugin_status(fit->scope, fit->plugin->about.name, status);
    *result = status == EW_OK ? fit : NULL;
    if (status != EW_OK)
        scope_close(fit->scope);
    return status;
}

static ew_status fit_rows(const ew_host *host, const ew_component *model, const ew_rows *rows,
                          uint64_t seed, ew_fit **result) {
    if (what_it_cannot_serve(abilities_of(model), rows->schema))
        return validate(host, model, rows->schema);
    ew_fit *fit = begin_fit(host, model);
    const bool is_main = scope_inherit_reporting(fit->scope, seed);
    const ew_status status =
        model->plugin->model.fit(fit->scope, model->settings, rows, seed, &fit->state);
    EW_TRY(end_fit(fit, status, result));
    if (is_main)
        journal_of(host)->main_fit = fit;
    return EW_OK;
}

static ew_status load(const ew_host *host, const ew_component *model, const ew_schema *schema,
                      const ew_archive *archive, const char *name, ew_fit **result) {
    if (what_it_cannot_serve(abilities_of(model), schema))
        return validate(host, model, schema);
    ew_fit *fit = begin_fit(host, model);
    const ew_status status = model->plugin->model.load(
        fit->scope, model->settings, schema, archive_part(fit->scope, archive, name), &fit->state);
    return end_fit(fit, status, result);
}

static ew_status save(const ew_host *host, const ew_fit *fit, const ew_archive *archive,
                      const char *name) {
    const ew_host *scope = scope_open(host);
    ew_status status =
        fit->plugin->model.save(scope, fit->state, archive_part(scope, archive, name));
    status = plugin_status(scope, fit->plugin->about.name, status);
    scope_close(scope);
    return status;
}

static int64_t answer_count(const ew_query *query) {
    return query->rows->count * query->asked * query->draws;
}

ew_draws draws_new(const ew_host *host, const ew_query *query) {
    return (ew_draws){.size = sizeof(ew_draws),
                      .mean = NEW(host, double, answer_count(query)),
                      .noise = NEW(host, double, answer_count(query))};
}

ew_status draws_check(const ew_host *host, const ew_query *query, const ew_draws *draws) {
    const bool binary = query->rows->schema->outcome_kind == EW_OUTCOME_BINARY;
    const int64_t count = answer_count(query);
    for (int64_t i = 0; i < count; i++) {
        const double mean = draws->mean[i];
        if (!isfinite(mean) || (!binary && !isfinite(draws->noise[i])))
            return EW_FAIL(host, "a prediction is not finite (NaN or infinity)");
        if (binary && (mean < 0 || mean > 1))
            return EW_FAIL(host, "a predicted probability is %g, outside 0 to 1", mean);
        if (binary)
            draws->noise[i] = sqrt(mean * (1 - mean));
    }
    return EW_OK;
}

static ew_status ask(const ew_host *scope, const ew_fit *fit, const ew_query *given,
                     const ew_draws *draws) {
    const ew_model *model = &fit->plugin->model;
    ew_rows rows = *given->rows;
    if (!(model->abilities & EW_MODEL_FACTUAL) || !rows.treatments || !rows.outcomes) {
        rows.treatments = NULL;
        rows.outcomes = NULL;
    }
    if (model->abilities & EW_MODEL_NEEDS_FACTUAL && !rows.outcomes)
        return EW_REFUSE(scope, "it cannot serve a person without a factual treatment and outcome; "
                                "give them, with --factual");
    ew_query query = *given;
    query.rows = &rows;
    query.draws = model->abilities & EW_MODEL_DRAWS ? given->draws : 1;
    EW_TRY(model->predict(scope, fit->state, &query, draws));
    EW_TRY(draws_check(scope, &query, draws));

    /* Spread single answers over the draws, from the end so that none is overwritten early. */
    for (int64_t i = query.draws == given->draws ? -1 : answer_count(given) - 1; i >= 0; i--) {
        draws->mean[i] = draws->mean[i / given->draws];
        draws->noise[i] = draws->noise[i / given->draws];
    }
    return EW_OK;
}

static ew_status predict(const ew_host *host, const ew_fit *fit, const ew_query *query,
                         const ew_draws *draws) {
    if (answer_count(query) == 0)
        return EW_OK;
    const ew_host *scope = scope_open(host);
    const ew_status status =
        plugin_status(scope, fit->plugin->about.name, ask(scope, fit, query, draws));
    scope_close(scope);
    return status;
}

static void discard(const ew_host *host, ew_fit *fit) {
    if (fit == journal_of(host)->main_fit)
        journal_of(host)->main_fit = NULL;
    if (fit)
        scope_close(fit->scope);
}

ew_status fit_represent(const ew_host *host, const ew_fit *fit, const ew_rows *rows, int64_t *width,
                        const float **values) {
    const ew_model_representation *extension =
        plugin_extension(fit->plugin, EW_MODEL_REPRESENTATION);
    *values = NULL;
    if (!extension)
        return EW_OK;
    *width = extension->width(fit->state);
    float *filled = NEW(host, float, (rows->count * *width));
    *values = filled;
    const ew_host *scope = scope_open(host);
    const ew_status status = plugin_status(scope, fit->plugin->about.name,
                                           extension->represent(scope, fit->state, rows, filled));
    scope_close(scope);
    return status;
}

const ew_host_models host_models = {
    .size = sizeof(ew_host_models),
    .name = name_of,
    .abilities = abilities_of,
    .validate = validate,
    .fit = fit_rows,
    .predict = predict,
    .save = save,
    .load = load,
    .discard = discard,
};
