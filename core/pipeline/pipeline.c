#include "pipeline/pipeline.h"

#include "base/files.h"
#include "base/scope.h"
#include <elsewise/sdk/statistics.h>

#include <string.h>

typedef struct {
    resolver from;
    const node *root, *defaults;
    pipeline *out;
} reader;

static const char *const top_keys[] = {
    "version", "seed",       "replicates", "dataset", "models", "policies", "reject_rates",
    "level",   "propensity", "probe",      "aipw",    "keep",   "timeout",  "anchors"};

static const ew_option plain_options[] = {
    {"seed", EW_INTEGER(pipeline, seed), .fallback = "1"},
    {"level", EW_REAL(pipeline, level), .fallback = "0.95", .low = 0.01, .high = 0.9999},
    {"timeout", EW_REAL(pipeline, timeout), .fallback = "0", .low = 0, .high = 1e9},
};

static const ew_option keep_options[] = {
    {"models", EW_SWITCH(pipeline, keep_models), .fallback = "on"},
    {"predictions", EW_SWITCH(pipeline, keep_predictions), .fallback = "on"},
};

static const ew_option aipw_options[] = {
    {"folds", EW_INTEGER(aipw_settings, folds), .fallback = "5", .low = 2, .high = 100},
    {"clip", EW_REAL(aipw_settings, clip), .fallback = "0.01", .low = 1e-6, .high = 0.49},
};

static ew_status read_value(const reader *in, ew_option option, const node *value, void *member) {
    json_t *json;
    EW_TRY(option_read(&in->from, &option, value, member, &json));
    json_decref(json);
    return EW_OK;
}

/* The options of a map whose other keys are read elsewhere. */
static ew_status read_options(const reader *in, const ew_option *options, int64_t count,
                              const node *map, void *settings) {
    for (int64_t i = 0; i < count; i++) {
        const node *value = tree_get(map, options[i].name);
        EW_TRY(read_value(in, options[i],
                          value ? value : tree_scalar(in->from.host, "", options[i].fallback),
                          (char *)settings + options[i].offset));
    }
    return EW_OK;
}

static ew_status require(const reader *in, const char *key, const char *example,
                         const node **value) {
    *value = tree_get(in->root, key);
    return *value ? EW_OK
                  : EW_REFUSE(in->from.host, "%s: the pipeline lacks '%s'; add `%s: %s`",
                              in->root->place, key, key, example);
}

static ew_status read_version(const reader *in) {
    const node *given;
    int64_t version;
    EW_TRY(require(in, "version", "1", &given));
    EW_TRY(read_value(in, (ew_option){"version", .type = EW_OPTION_INTEGER}, given, &version));
    if (version != PIPELINE_VERSION)
        return EW_REFUSE(in->from.host,
                         "%s: this Elsewise reads pipeline version %d, not %ld; correct it, or "
                         "upgrade Elsewise",
                         given->place, PIPELINE_VERSION, (long)version);
    return EW_OK;
}

/* One number or a list of them, sorted, with none repeated. */
static ew_status read_numbers(const reader *in, ew_option option, const node *given, int64_t *count,
                              double **numbers) {
    *count = given->kind == NODE_LIST ? given->count : 1;
    *numbers = NEW(in->from.host, double, *count);
    for (int64_t i = 0; i < *count; i++) {
        const node *item = given->kind == NODE_LIST ? given->items[i] : given;
        int64_t whole = 0;
        const bool is_whole = option.type == EW_OPTION_INTEGER;
        EW_TRY(read_value(in, option, item, is_whole ? (void *)&whole : *numbers + i));
        (*numbers)[i] += (double)whole;
    }
    ew_sort_numbers(*numbers, *count);
    for (int64_t i = 1; i < *count; i++)
        if ((*numbers)[i] == (*numbers)[i - 1])
            return EW_REFUSE(in->from.host, "%s: '%s' has %g twice; list it once", given->place,
                             option.name, (*numbers)[i]);
    return *count ? EW_OK
                  : EW_REFUSE(in->from.host, "%s: '%s' is empty; list a value, or remove it",
                              given->place, option.name);
}

static ew_status read_replicates(const reader *in) {
    const ew_option option = {"replicates", .type = EW_OPTION_INTEGER, .low = 1, .high = MOST_RUNS};
    const node *given = tree_get(in->root, "replicates");
    const bool listed = given && given->kind == NODE_LIST;
    pipeline *out = in->out;
    double *numbers;
    EW_TRY(read_numbers(in, option, given ? given : tree_scalar(in->from.host, "", "1"),
                        &out->replicate_count, &numbers));
    out->replicate_count = listed ? out->replicate_count : (int64_t)numbers[0];
    out->replicates = NEW(in->from.host, int64_t, out->replicate_count);
    for (int64_t i = 0; i < out->replicate_count; i++)
        out->replicates[i] = listed ? (int64_t)numbers[i] : i + 1;
    return EW_OK;
}

static const node *given_or_default(const node *given, const node *defaults, const char *key) {
    static const node nothing = {.kind = NODE_NULL, .place = "defaults.yaml"};
    const node *value = tree_get(given, key);
    value = value ? value : tree_get(defaults, key);
    return value ? value : &nothing;
}

static ew_status check_labelled(const reader *in, const node *map, const char *key) {
    if (map->kind != NODE_MAP)
        return EW_REFUSE(in->from.host, "%s: write '%s' as a map, one `label: {use: NAME}` a line",
                         map->place, key);
    for (int64_t i = 0; i < map->count; i++)
        if (!*map->keys[i]->text)
            return EW_REFUSE(in->from.host, "%s: a label is empty; name it", map->keys[i]->place);
    return EW_OK;
}

static ew_status read_models(const reader *in, const node *dataset) {
    static const char *const keys[] = {"use", "with", "sweep", "sampler"};
    const ew_host *host = in->from.host;
    const node *models;
    EW_TRY(require(in, "models", "{LABEL: {use: NAME}}", &models));
    EW_TRY(check_labelled(in, models, "models"));
    double runs = 0;
    for (int64_t i = 0; i < models->count; i++)
        runs += sweep_size(models->items[i]) * sweep_size(tree_get(models->items[i], "sampler"));
    runs *= sweep_size(dataset) * (double)in->out->replicate_count;
    if (models->count == 0)
        return EW_REFUSE(host, "%s: 'models' is empty; list at least one", models->place);
    if (runs > MOST_RUNS)
        return EW_REFUSE(host,
                         "%s: %.0f runs are over the limit of 1,000,000; use fewer replicates or "
                         "swept values",
                         models->place, runs);

    in->out->model_count = models->count;
    in->out->models = NEW(host, labelled_model, models->count);
    for (int64_t i = 0; i < models->count; i++) {
        labelled_model *model = &in->out->models[i];
        const node *spec = models->items[i];
        const node *sampler = given_or_default(spec, in->defaults, "sampler");
        model->label = models->keys[i]->text;
        if (spec->kind == NODE_MAP) {
            EW_TRY(tree_check_keys(host, spec, keys, EW_COUNT(keys), "a model", "key"));
            spec = tree_with(host, spec, tree_scalar(host, "", "sampler"), NULL);
        }
        if (spec->kind == NODE_MAP && !tree_get(spec, "use"))
            return EW_REFUSE(host, "%s: the model '%s' needs `use: NAME`; is its label misspelt?",
                             spec->place, model->label);
        EW_TRY(sweep_expand(&in->from, spec, EW_KIND_MODEL, &model->models));
        EW_TRY(sweep_expand(&in->from, sampler, EW_KIND_SAMPLER, &model->samplers));
    }
    return EW_OK;
}

static ew_status add_policies(const reader *in, const node *label, const node *spec) {
    const ew_host *host = in->from.host;
    pipeline *out = in->out;
    variants expanded;
    if (strcmp(label->text, "none") == 0)
        return EW_REFUSE(host,
                         "%s: the results keep the label 'none' for no policy; choose another",
                         label->place);
    EW_TRY(sweep_expand(&in->from, spec, EW_KIND_POLICY, &expanded));
    for (int64_t i = 0; i < expanded.count; i++) {
        const char *swept = sweep_print(host, expanded.items[i].swept);
        const ew_component *policy = expanded.items[i].component;
        out->policies[out->policy_count++] = (labelled_policy){
            .label = *swept ? scope_format(host, "%s[%s]", label->text, swept) : label->text,
            .component = policy};
        if (policy->plugin->policy.needs & EW_POLICY_NEEDS_PROPENSITY && !out->propensity)
            EW_TRY(component_resolve(&in->from,
                                     given_or_default(in->root, in->defaults, "propensity"),
                                     EW_KIND_MODEL, &out->propensity));
    }
    return EW_OK;
}

static ew_status read_policies(const reader *in) {
    enum { MOST_POLICIES = 1000 };
    const ew_option rate = {"reject_rates", .type = EW_OPTION_REAL, .low = 0, .high = 1};
    EW_TRY(read_numbers(in, rate, given_or_default(in->root, in->defaults, "reject_rates"),
                        &in->out->rate_count, &in->out->rates));
    const node *policies = tree_get(in->root, "policies");
    if (!policies)
        return EW_OK;
    EW_TRY(check_labelled(in, policies, "policies"));
    double count = 0;
    for (int64_t i = 0; i < policies->count; i++)
        count += sweep_size(policies->items[i]);
    if (count > MOST_POLICIES)
        return EW_REFUSE(in->from.host, "%s: there are more than %d policies; list fewer",
                         policies->place, MOST_POLICIES);
    in->out->policies = NEW(in->from.host, labelled_policy, (int64_t)count);
    for (int64_t i = 0; i < policies->count; i++)
        EW_TRY(add_policies(in, policies->keys[i], policies->items[i]));
    return EW_OK;
}

static ew_status read_aipw(const reader *in) {
    static const char *const keys[] = {"outcome", "propensity", "folds", "clip"};
    const node *given = tree_get(in->root, "aipw"), *defaults = tree_get(in->defaults, "aipw");
    aipw_settings *aipw = &in->out->aipw;
    aipw->wanted = given ? AIPW_ON : AIPW_WHERE_APT;
    if (given && given->kind == NODE_SCALAR) {
        int32_t on;
        EW_TRY(read_value(in, (ew_option){"aipw", .type = EW_OPTION_SWITCH}, given, &on));
        aipw->wanted = on ? AIPW_ON : AIPW_OFF;
    } else {
        EW_TRY(tree_check_keys(in->from.host, given, keys, EW_COUNT(keys), "aipw", "key"));
    }
    if (aipw->wanted == AIPW_OFF)
        return EW_OK;
    EW_TRY(read_options(in, aipw_options, EW_COUNT(aipw_options), given, aipw));
    EW_TRY(component_resolve(&in->from, given_or_default(given, defaults, "outcome"), EW_KIND_MODEL,
                             &aipw->outcome));
    return component_resolve(&in->from, given_or_default(given, defaults, "propensity"),
                             EW_KIND_MODEL, &aipw->propensity);
}

/* A model under `key`, if the pipeline has one. */
static ew_status read_helper(const reader *in, const char *key, const ew_component **model) {
    const node *spec = tree_get(in->root, key);
    return spec ? component_resolve(&in->from, spec, EW_KIND_MODEL, model) : EW_OK;
}

ew_status defaults_read(const ew_host *host, const node **defaults) {
    return tree_read(host, plugin_defaults_path(host), defaults);
}

ew_status pipeline_from_tree(const ew_host *host, const char *path, const node *root,
                             pipeline *read) {
    reader in = {
        .from = {.host = host, .folder = path_folder(host, path)}, .root = root, .out = read};
    *read = (pipeline){.path = path};
    EW_TRY(defaults_read(host, &in.defaults));
    /* The version goes first, since a later one would explain an unknown key. */
    if (tree_get(root, "version"))
        EW_TRY(read_version(&in));
    EW_TRY(tree_check_keys(host, root, top_keys, EW_COUNT(top_keys), "a pipeline", "key"));
    EW_TRY(read_version(&in));
    EW_TRY(read_options(&in, plain_options, EW_COUNT(plain_options), root, read));
    EW_TRY(options_resolve(&in.from, keep_options, EW_COUNT(keep_options), tree_get(root, "keep"),
                           "keep", root->place, read, scope_keep(host, json_object())));
    EW_TRY(read_replicates(&in));

    const node *dataset;
    const ew_component *unused;
    EW_TRY(require(&in, "dataset", "{use: NAME}", &dataset));
    EW_TRY(read_models(&in, dataset));
    EW_TRY(sweep_expand(&in.from, dataset, EW_KIND_DATASET, &read->datasets));
    EW_TRY(read_helper(&in, "propensity", &unused));
    EW_TRY(read_policies(&in));
    EW_TRY(read_helper(&in, "probe", &read->probe));
    return read_aipw(&in);
}

ew_status pipeline_read(const ew_host *host, const char *path, const char *const *overrides,
                        int64_t override_count, pipeline *read) {
    const node *root;
    EW_TRY(tree_read(host, path, &root));
    for (int64_t i = 0; i < override_count && root->kind == NODE_MAP; i++)
        EW_TRY(tree_override(host, overrides[i], &root));
    return pipeline_from_tree(host, path, root, read);
}
