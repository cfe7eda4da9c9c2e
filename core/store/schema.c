#include "store/schema.h"

#include <elsewise/speech.h>
#include <math.h>

static const json_field feature_fields[] = {
    {"column", FIELD(ew_feature, column, AS_TEXT)},
    {"kind", FIELD(ew_feature, kind, AS_CHOICE), CHOICES("number", "flag", "level", "missing")},
    {"level", FIELD(ew_feature, level, AS_TEXT)},
    {"origin", FIELD(ew_feature, origin, AS_NUMBER)},
    {"fill", FIELD(ew_feature, fill, AS_NUMBER)},
    {"low", FIELD(ew_feature, low, AS_NUMBER)},
    {"high", FIELD(ew_feature, high, AS_NUMBER)},
    {"reading", FIELD(ew_feature, reading, AS_NAME)},
    {"derivation", FIELD(ew_feature, derivation, AS_CHOICE),
     CHOICES("none", "hour", "weekday", "month", "group mean", "rare levels")},
    {"source", FIELD(ew_feature, source, AS_NAME)},
    {"parameters", FIELD(ew_feature, parameter_count, AS_LIST), bare_number, sizeof(double)},
    {0}};

static const json_field image_fields[] = {{"", FIELD(ew_schema, image_height, AS_INTEGER)},
                                          {"", FIELD(ew_schema, image_width, AS_INTEGER)},
                                          {"", FIELD(ew_schema, image_channels, AS_INTEGER)},
                                          {0}};

/* In a schema, a count and the pointer after it are a list. */
const json_field treatment_fields[] = {
    {"kind", FIELD(ew_schema, treatment_kind, AS_CHOICE), CHOICES("arms", "bundle", "dose")},
    {"column", FIELD(ew_schema, treatment_column, AS_TEXT)},
    {"names", FIELD(ew_schema, treatment_count, AS_LIST), bare_text, sizeof(char *)},
    {0}};

const json_field outcome_fields[] = {
    {"kind", FIELD(ew_schema, outcome_kind, AS_CHOICE), CHOICES("continuous", "binary")},
    {"column", FIELD(ew_schema, outcome_column, AS_TEXT)},
    {"positive", FIELD(ew_schema, outcome_positive, AS_NAME)},
    {"negative", FIELD(ew_schema, outcome_negative, AS_NAME)},
    {"better", FIELD(ew_schema, lower_is_better, AS_CHOICE), CHOICES("higher", "lower")},
    {0}};

const json_field schema_fields[] = {
    {"features", FIELD(ew_schema, feature_count, AS_LIST), feature_fields, sizeof(ew_feature)},
    {"image", AS_TUPLE, .fields = image_fields},
    {"treatment", AS_STRUCT, .fields = treatment_fields},
    {"outcome", AS_STRUCT, .fields = outcome_fields},
    {"instruments", FIELD(ew_schema, instrument_count, AS_INTEGER)},
    {0}};

ew_status schema_complete(const ew_host *host, ew_schema *schema) {
    schema->size = sizeof *schema;
    schema->feature_stride = sizeof(ew_feature);
    for (int64_t j = 0; j < schema->feature_count; j++) {
        ew_feature *feature = (ew_feature *)&schema->features[j];
        double *numbers[] = {&feature->origin, &feature->fill, &feature->low, &feature->high};
        for (int64_t k = 0; k < EW_COUNT(numbers); k++)
            *numbers[k] = isfinite(*numbers[k]) ? *numbers[k] : 0;
    }
    const double pixels =
        (double)schema->image_height * schema->image_width * schema->image_channels;
    if (schema->image_height < 0 || schema->image_width < 0 || schema->image_channels < 0 ||
        (schema->image_height > 0 && pixels != schema->feature_count) ||
        schema->treatment_count <= (schema->treatment_kind == EW_TREATMENT_ARMS))
        return EW_REFUSE(host, "the saved schema is damaged; %s", ew_refit(host));
    return EW_OK;
}
