#include "pipeline/settings.h"

#include "base/json.h"
#include "base/scope.h"

#include <string.h>

const ew_option *option_named(const loaded_plugin *plugin, const char *name) {
    const ew_plugin *about = &plugin->about;
    for (int64_t i = 0; i < about->option_count; i++)
        if (about->options[i].name && strcmp(about->options[i].name, name) == 0)
            return &about->options[i];
    return NULL;
}

static bool lists(const json_t *list, const char *text) {
    for (size_t i = 0; i < json_array_size(list); i++) {
        const char *item = json_string_value(json_array_get(list, i));
        if (item && strcmp(item, text) == 0)
            return true;
    }
    return false;
}

/* New JSON for the option, which had `before`. */
static json_t *value_with(json_t *before, const ew_option *option, const ew_setting *setting) {
    if (!option || (option->type != EW_OPTION_TEXTS && option->type != EW_OPTION_KEYED))
        return json_text(setting->value);
    json_t *list = json_is_array(before) ? json_copy(before) : json_array();
    if (json_is_object(before))
        list = json_with_item(list, json_incref(before));
    if (!setting->value || (!setting->key && lists(before, setting->value)))
        return list;
    json_t *item = json_text(setting->value);
    return json_with_item(list, setting->key ? json_with(json_object(), setting->key, item) : item);
}

ew_status dataset_with(const ew_host *host, const ew_component *dataset, setting_list settings,
                       const ew_component **changed) {
    json_t *spec = NEED(json_keep(host, json_deep_copy(dataset->json)));
    json_t *options = json_object_get(spec, "with");
    FOR_EACH (const ew_setting, setting, settings)
        EW_TRY(json_put(host, options, setting->option,
                        value_with(json_object_get(options, setting->option),
                                   option_named(dataset->plugin, setting->option), setting)));
    return component_resolve(&(resolver){.host = host},
                             NEED(tree_from_json(host, dataset->place, spec)),
                             dataset->plugin->about.kind, changed);
}
