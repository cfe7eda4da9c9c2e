#include "run/data.h"

#include "base/scope.h"

#include <elsewise/sdk/random.h>
#include <math.h>

uint64_t seed_for(int64_t study_seed, int64_t replicate, seed_purpose purpose) {
    return ew_seed_part(ew_seed_part((uint64_t)study_seed, (uint64_t)replicate), purpose);
}

bool is_bundle(const ew_schema *schema) {
    return schema->treatment_kind == EW_TREATMENT_BUNDLE;
}

int64_t asked_count(const ew_schema *schema) {
    return is_bundle(schema) ? 2 : schema->treatment_count;
}

int64_t row_number(const ew_data *data, const ew_split *split, int64_t row) {
    if (split->row_numbers)
        return split->row_numbers[row];
    return row + 1 + (split == data->train ? 0 : data->train->rows->count);
}

static ew_status check_schema(const ew_host *host, const ew_schema *schema) {
    bool valid = schema && schema->feature_count >= 0 && schema->treatment_names &&
                 schema->outcome_column && schema->treatment_kind <= EW_TREATMENT_BUNDLE &&
                 schema->outcome_kind <= EW_OUTCOME_BINARY &&
                 (is_bundle(schema) ? schema->treatment_count >= 1
                                    : schema->treatment_count >= 2 && schema->treatment_column) &&
                 (schema->feature_count == 0 || (schema->features && schema->feature_stride));
    for (int64_t j = 0; valid && j < schema->feature_count; j++) {
        const ew_feature *feature = ew_feature_at(schema, j);
        valid = feature->column && feature->kind <= EW_FEATURE_MISSING &&
                isfinite(feature->origin + feature->fill) &&
                (feature->kind != EW_FEATURE_LEVEL || feature->level);
    }
    for (int64_t k = 0; valid && k < schema->treatment_count; k++)
        valid = schema->treatment_names[k];
    return valid ? EW_OK
                 : EW_FAIL(host, "its schema is incomplete: it needs a treatment, and a name for "
                                 "every feature, arm and column");
}

static const char *fault_in_row(const ew_data *data, const ew_split *split, int64_t i) {
    const ew_rows *rows = split->rows;
    const ew_schema *schema = rows->schema;
    const int64_t width = ew_treatment_width(schema), asked = asked_count(schema);
    for (int64_t j = 0; j < schema->feature_count; j++)
        if (!isfinite(rows->covariates[i * schema->feature_count + j]))
            return "a covariate that is not finite";
    for (int64_t k = i * width; k < (i + 1) * width; k++)
        if (rows->treatments[k] < 0 || rows->treatments[k] >= asked ||
            (split->what_if && (split->what_if[k] & ~1)))
            return "a treatment that the schema lacks";
    const double outcome = rows->outcomes[i];
    if (!isfinite(outcome))
        return "an outcome that is not finite";
    if (schema->outcome_kind == EW_OUTCOME_BINARY && outcome != 0 && outcome != 1)
        return "a binary outcome that is neither 0 nor 1";
    for (int64_t a = 0; split->truth && a < asked; a++)
        if (!isfinite(split->truth[i * asked + a]))
            return "a true mean that is not finite";
    if (split->groups && (split->groups[i] < 0 || split->groups[i] >= data->group_count))
        return "a group that has no name";
    return NULL;
}

static ew_status check_split(const ew_host *host, const ew_data *data, const ew_split *split) {
    const ew_rows *rows = split->rows;
    if (!rows || rows->schema != data->train->rows->schema || rows->count < 1 ||
        !rows->covariates || !rows->treatments || !rows->outcomes)
        return EW_FAIL(host, "a split lacks rows, treatments, outcomes or the shared schema");
    if (is_bundle(rows->schema) && split->truth && !split->what_if)
        return EW_FAIL(host, "ground truth for bundles needs `what_if`");
    for (int64_t i = 0; i < rows->count; i++) {
        const char *fault = fault_in_row(data, split, i);
        if (fault)
            return EW_FAIL(host, "row %ld has %s", (long)row_number(data, split, i), fault);
    }
    return EW_OK;
}

static ew_status load(const ew_host *scope, const ew_component *dataset,
                      const ew_replicate *replicate, const ew_data **result) {
    const ew_data *given = NULL;
    EW_TRY(dataset->plugin->dataset.load(scope, dataset->settings, replicate, &given));
    if (!given || !given->train || !given->train->rows)
        return EW_FAIL(scope, "it gave no training rows");
    ew_data *data = NEW(scope, ew_data, 1);
    *data = *given;
    if (data->test && data->test->rows && data->test->rows->count == 0)
        data->test = NULL;
    *result = data;
    EW_TRY(check_schema(scope, data->train->rows->schema));
    EW_TRY(check_split(scope, data, data->train));
    return data->test ? check_split(scope, data, data->test) : EW_OK;
}

ew_status data_load(const ew_host *host, const ew_component *dataset, int64_t study_seed,
                    int64_t replicate, const ew_data **data) {
    const ew_replicate request = {.size = sizeof request,
                                  .number = replicate,
                                  .seed = seed_for(study_seed, replicate, SEED_DATA),
                                  .study_seed = seed_for(study_seed, 0, SEED_DATA)};
    const ew_host *scope = scope_open(host);
    return plugin_status(scope, dataset->plugin->about.name, load(scope, dataset, &request, data));
}
