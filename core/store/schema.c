#include "store/schema.h"

#include "base/json.h"
#include "base/scope.h"

#include <string.h>

static const char *const feature_kinds[] = {"number", "flag", "level", "missing"};
static const char *const treatment_kinds[] = {"arms", "bundle"};
static const char *const outcome_kinds[] = {"continuous", "binary"};

const char *feature_name(const ew_host *host, const ew_feature *feature) {
    if (feature->kind == EW_FEATURE_LEVEL)
        return scope_format(host, "%s=%s", feature->column, feature->level);
    return feature->kind == EW_FEATURE_MISSING ? scope_format(host, "%s missing", feature->column)
                                               : feature->column;
}

static json_t *feature_to_json(const ew_feature *feature) {
    json_t *json = json_pack("{so ss}", "column", json_text(feature->column), "kind",
                             feature_kinds[feature->kind]);
    if (feature->kind == EW_FEATURE_LEVEL)
        json_object_set_new(json, "level", json_text(feature->level));
    if (feature->kind != EW_FEATURE_MISSING)
        json_object_update_new(
            json, json_pack("{sf sf}", "origin", feature->origin, "fill", feature->fill));
    return json;
}

json_t *schema_to_json(const ew_schema *schema) {
    json_t *features = json_array(), *names = json_array();
    for (int64_t j = 0; j < schema->feature_count; j++)
        json_array_append_new(features, feature_to_json(ew_feature_at(schema, j)));
    for (int64_t k = 0; k < schema->treatment_count; k++)
        json_array_append_new(names, json_text(schema->treatment_names[k]));
    return json_pack(
        "{so s[III] s{ss so so} s{ss so so so ss}}", "features", features, "image",
        (json_int_t)schema->image_height, (json_int_t)schema->image_width,
        (json_int_t)schema->image_channels, "treatment", "kind",
        treatment_kinds[schema->treatment_kind], "column", json_text(schema->treatment_column),
        "names", names, "outcome", "kind", outcome_kinds[schema->outcome_kind], "column",
        json_text(schema->outcome_column), "positive", json_text(schema->outcome_positive),
        "negative", json_text(schema->outcome_negative), "better",
        schema->lower_is_better ? "lower" : "higher");
}

static bool read_kind(const json_t *json, const char *const *names, uint32_t count,
                      uint32_t *kind) {
    for (*kind = 0; *kind < count; ++*kind)
        if (strcmp(json_text_at(json, "kind"), names[*kind]) == 0)
            return true;
    return false;
}

static const char *optional_text(const json_t *json, const char *key) {
    return json_string_value(json_object_get(json, key));
}

static bool read_features(const ew_host *host, json_t *json, ew_schema *schema) {
    const json_t *list = json_object_get(json, "features");
    schema->feature_count = (int64_t)json_array_size(list);
    ew_feature *features = NEW(host, ew_feature, schema->feature_count);
    schema->features = features;
    for (int64_t j = 0; j < schema->feature_count; j++) {
        const json_t *item = json_array_get(list, j);
        features[j] = (ew_feature){.column = json_text_at(item, "column"),
                                   .level = json_text_at(item, "level"),
                                   .origin = json_number_at(item, "origin"),
                                   .fill = json_number_at(item, "fill")};
        if (!read_kind(item, feature_kinds, EW_COUNT(feature_kinds), &features[j].kind))
            return false;
    }
    json_int_t height, width, channels;
    if (json_unpack(json, "{s[III]}", "image", &height, &width, &channels) != 0 || height < 0 ||
        width < 0 || channels < 0)
        return false;
    schema->image_height = height;
    schema->image_width = width;
    schema->image_channels = channels;
    return height == 0 || (double)height * width * channels == schema->feature_count;
}

ew_status schema_from_json(const ew_host *host, json_t *json, const ew_schema **result) {
    const json_t *treatment = json_object_get(json, "treatment");
    const json_t *outcome = json_object_get(json, "outcome");
    const json_t *listed = json_object_get(treatment, "names");
    const char **names = NEW(host, const char *, (int64_t)json_array_size(listed));
    ew_schema *schema = NEW(host, ew_schema, 1);
    *schema = (ew_schema){
        .size = sizeof *schema,
        .feature_stride = sizeof(ew_feature),
        .treatment_count = (int64_t)json_array_size(listed),
        .treatment_names = names,
        .treatment_column = json_text_at(treatment, "column"),
        .outcome_column = json_text_at(outcome, "column"),
        .outcome_positive = optional_text(outcome, "positive"),
        .outcome_negative = optional_text(outcome, "negative"),
        .lower_is_better = strcmp(json_text_at(outcome, "better"), "lower") == 0,
    };
    bool valid = read_features(host, json, schema) &&
                 read_kind(treatment, treatment_kinds, 2, &schema->treatment_kind) &&
                 read_kind(outcome, outcome_kinds, 2, &schema->outcome_kind) &&
                 schema->treatment_count > (schema->treatment_kind == EW_TREATMENT_ARMS);
    for (int64_t k = 0; k < schema->treatment_count; k++) {
        names[k] = json_string_value(json_array_get(listed, k));
        valid = valid && names[k];
    }
    *result = schema;
    return valid ? EW_OK : EW_REFUSE(host, "the saved schema is damaged; run the pipeline again");
}
