/* What the cases share. */
#include "base/journal.h"
#include "base/json.h"
#include "cli/check/cases.h"
#include "cli/check/estimation.h"

#include <math.h>
#include <string.h>

void announce(const trial *test, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(test->step, STEP_SIZE, format, arguments);
    va_end(arguments);
}

ew_status configure(const ew_host *host, const loaded_plugin *plugin, const node *with,
                    const ew_component **component) {
    const node *spec = tree_with(host, NULL, tree_scalar(host, "check", "use"),
                                 tree_scalar(host, "check", plugin->path));
    spec = tree_with(host, spec, tree_scalar(host, "check", "with"), with);
    return component_resolve(&(resolver){.host = host, .folder = "."}, spec, plugin->about.kind,
                             component);
}

static const struct {
    uint32_t kind;
    const char *name;
    double enough;
} workloads[] = {
    {EW_KIND_DATASET, "rows", TRAINING_ROWS},
    {EW_KIND_MODEL, "epochs", 2},
    {EW_KIND_MODEL, "burn_in", 10},
    {EW_KIND_MODEL, "kept", 20},
};

static json_t *smaller_options(const ew_component *component);

static json_t *smaller_members(const ew_components *members) {
    json_t *list = json_array();
    for (int64_t i = 0; i < members->count; i++) {
        json_t *member = json_deep_copy(members->items[i]->json);
        json_object_update_new(json_object_get(member, "with"), smaller_options(members->items[i]));
        json_array_append_new(list, member);
    }
    return list;
}

static json_t *smaller_options(const ew_component *component) {
    const ew_plugin *about = &component->plugin->about;
    json_t *changes = json_object();
    for (int64_t i = 0; i < about->option_count; i++) {
        const ew_option *option = &about->options[i];
        const void *value = (const char *)component->settings + option->offset;
        if (option->type == EW_OPTION_MODELS && ((const ew_components *)value)->count > 0)
            json_object_set_new(changes, option->name, smaller_members(value));
        for (int64_t k = 0; option->type == EW_OPTION_INTEGER && k < EW_COUNT(workloads); k++) {
            const int64_t size = (int64_t)ceil(fmax(workloads[k].enough, option->low));
            if (workloads[k].kind == about->kind && strcmp(workloads[k].name, option->name) == 0 &&
                size < *(const int64_t *)value)
                json_object_set_new(changes, option->name, json_integer(size));
        }
    }
    return changes;
}

ew_status shrink(const ew_host *host, const loaded_plugin *plugin, const node *given,
                 const node **with) {
    const ew_component *component;
    EW_TRY(configure(host, plugin, given, &component));
    const node *changes =
        tree_from_json(host, "check", json_keep(host, smaller_options(component)));
    *with = given;
    for (int64_t i = 0; i < changes->count; i++)
        if (!tree_get(given, changes->keys[i]->text))
            *with = tree_with(host, *with, changes->keys[i], changes->items[i]);
    return EW_OK;
}

recipe recipe_for(const trial *test, uint64_t seed) {
    return (recipe){.component = test->component,
                    .data = sample_new(test->host, test->shape, seed),
                    .seed = seed};
}

ew_status start_and_ask(const ew_host *host, const recipe *made, instance *started,
                        answer *result) {
    EW_TRY(instance_start(host, made, started));
    return instance_ask_all(host, started, result);
}

ew_status recipe_validate(const ew_host *host, const recipe *made) {
    const loaded_plugin *plugin = made->component->plugin;
    const bool estimates = plugin->about.kind == EW_KIND_ESTIMATOR && plugin->estimator.validate;
    if (!estimates && (plugin->about.kind != EW_KIND_MODEL || !plugin->model.validate))
        return EW_OK;
    const long errors = journal_of(host)->error_count;
    const ew_status status = estimates ? estimation_validate(host, made)
                                       : plugin->model.validate(host, made->component->settings,
                                                                made->data->training.schema);
    return status == EW_BAD_INPUT && journal_of(host)->error_count > errors
               ? status
               : settle(host, "validate", errors, status);
}
