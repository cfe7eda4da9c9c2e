#include "store/record.h"

#include "base/files.h"
#include "base/journal.h"
#include "base/json.h"
#include "store/schema.h"

static const json_field note_fields[] = {
    {"level", FIELD(note, level, AS_CHOICE), CHOICES("note", "warning")},
    {"text", FIELD(note, text, AS_TEXT)},
    {0}};

static const json_field curve_fields[] = {
    {"stride", FIELD(recorded_curve, stride, AS_INTEGER)},
    {"values", ITEMS(recorded_curve, values, AS_LIST, bare_figure)},
    {0}};

static const json_field bar_fields[] = {
    {"", ITEMS(recorded_bars, bars, AS_MAP, named_number_fields)}, {0}};

const json_field remarks_fields[] = {{"notes", ITEMS(remarks, notes, AS_LIST, note_fields)},
                                     {"curves", ITEMS(remarks, curves, AS_MAP, curve_fields)},
                                     {"bars", ITEMS(remarks, bars, AS_MAP, bar_fields)},
                                     {0}};

static const json_field column_fields[] = {{"name", FIELD(ew_column_use, name, AS_TEXT)},
                                           {"label", FIELD(ew_column_use, label, AS_TEXT)},
                                           {"role", FIELD(ew_column_use, role, AS_TEXT)},
                                           {"reason", FIELD(ew_column_use, reason, AS_TEXT)},
                                           {0}};

static const json_field data_fields[] = {
    {"features", FIELD(data_summary, schema.feature_count, AS_INTEGER)},
    {"treatment", FIELD(data_summary, schema, AS_STRUCT), treatment_fields},
    {"outcome", FIELD(data_summary, schema, AS_STRUCT), outcome_fields},
    {"training_rows", FIELD(data_summary, training_rows, AS_INTEGER)},
    {"test_rows", FIELD(data_summary, test_rows, AS_INTEGER)},
    {"truth", FIELD(data_summary, truth, AS_SWITCH)},
    {"notes", FIELD(data_summary, notes, AS_INTEGER)},
    {"columns", ITEMS(data_summary, columns, AS_LIST, column_fields)},
    {"rows_left_out", ITEMS(data_summary, rows_left_out, AS_LIST, bare_text)},
    {"caveats", ITEMS(data_summary, caveats, AS_LIST, bare_text)},
    {0}};

static const json_field metric_fields[] = {
    {"split", FIELD(metric_group, split, AS_TEXT)},
    {"policy", FIELD(metric_group, policy, AS_TEXT)},
    {"reject_rate", FIELD(metric_group, rate, AS_NUMBER)},
    {"values", ITEMS(metric_group, values, AS_MAP, named_number_fields)},
    {0}};

static const json_field interval_fields[] = {
    {"estimate", FIELD(interval, estimate, AS_NUMBER)},
    {"low", FIELD(interval, low, AS_NUMBER)},
    {"high", FIELD(interval, high, AS_NUMBER)},
    {"standard_error", FIELD(interval, standard_error, AS_NUMBER)},
    {0}};

static const json_field effect_fields[] = {
    {"treatment", FIELD(average_effect, treatment, AS_TEXT)},
    {"estimator", FIELD(average_effect, estimator, AS_TEXT)},
    {"estimate", FIELD(average_effect, value.estimate, AS_NUMBER)},
    {"low", FIELD(average_effect, value.low, AS_NUMBER)},
    {"high", FIELD(average_effect, value.high, AS_NUMBER)},
    {"standard_error", FIELD(average_effect, value.standard_error, AS_NUMBER)},
    {"difference_in_means", FIELD(average_effect, difference_in_means, AS_STRUCT), interval_fields},
    {0}};

static const json_field plots_fields[] = {
    {"effects_vary", FIELD(run_record, effects_vary, AS_SWITCH)}, {0}};

static const json_field seed_fields[] = {{"study", FIELD(run_record, study_seed, AS_INTEGER)},
                                         {"data", FIELD(run_record, data_seed, AS_TEXT)},
                                         {"fit", FIELD(run_record, fit_seed, AS_TEXT)},
                                         {"draws", FIELD(run_record, draw_seed, AS_TEXT)},
                                         {0}};

static const json_field hash_fields[] = {{"run", FIELD(run_record, run_hash, AS_TEXT)},
                                         {"data", FIELD(run_record, data_hash, AS_TEXT)},
                                         {"plugin", FIELD(run_record, plugin_hash, AS_TEXT)},
                                         {"model", FIELD(run_record, model_hash, AS_TEXT)},
                                         {0}};

static const json_field record_fields[] = {
    {"version", FIELD(run_record, version, AS_INTEGER)},
    {"elsewise", FIELD(run_record, elsewise, AS_TEXT)},
    {"model", FIELD(run_record, model, AS_TEXT)},
    {"variant", FIELD(run_record, variant, AS_TEXT)},
    {"replicate", FIELD(run_record, replicate, AS_INTEGER)},
    {"options", FIELD(run_record, options, AS_JSON)},
    {"seeds", AS_STRUCT, .fields = seed_fields},
    {"hashes", AS_STRUCT, .fields = hash_fields},
    {"blas_core", FIELD(run_record, blas_core, AS_NAME)},
    {"data", FIELD(run_record, data, AS_STRUCT), data_fields},
    {"seconds", ITEMS(run_record, seconds, AS_MAP, named_number_fields)},
    {"metrics", ITEMS(run_record, metrics, AS_LIST, metric_fields)},
    {"effects", ITEMS(run_record, effects, AS_LIST, effect_fields)},
    {"estimators", ITEMS(run_record, answers, AS_LIST, answer_fields)},
    {"questions", ITEMS(run_record, questions, AS_LIST, question_fields)},
    {"plots", AS_STRUCT, .fields = plots_fields},
    {0}};

static const json_field entry_fields[] = {
    {"model", FIELD(manifest_entry, label, AS_TEXT)},
    {"variant", FIELD(manifest_entry, variant, AS_TEXT)},
    {"sweep", ITEMS(manifest_entry, swept, AS_MAP, named_text_fields)},
    {"folder", FIELD(manifest_entry, folder, AS_TEXT)},
    {0}};

static const json_field manifest_fields[] = {
    {"version", FIELD(manifest, version, AS_INTEGER)},
    {"pipeline", FIELD(manifest, pipeline, AS_TEXT)},
    {"seed", FIELD(manifest, seed, AS_INTEGER)},
    {"level", FIELD(manifest, level, AS_NUMBER)},
    {"replicates", ITEMS(manifest, replicates, AS_LIST, bare_integer)},
    {"entries", ITEMS(manifest, entries, AS_LIST, entry_fields)},
    {0}};

ew_status record_to_json(const ew_host *host, const run_record *run, json_t **made) {
    json_t *json = NEED(json_keep(host, fields_to_json(record_fields, run))), *value;
    EW_TRY(fields_put(host, remarks_fields, &run->said, json));
    const char *key;
    json_object_foreach (run->annotations, key, value)
        if (!json_object_get(json, key))
            EW_TRY(json_put(host, json, key, json_incref(value)));
    *made = json;
    return EW_OK;
}

ew_status manifest_write(const ew_host *host, FILE *file, const void *study) {
    return json_write(host, file, NEED(json_keep(host, fields_to_json(manifest_fields, study))));
}

static ew_status read_versioned(const ew_host *host, const char *path, const json_field *fields,
                                json_t *json, void *to) {
    const double version = json_number_at(json, "version");
    if (version < 1 || version > RESULTS_VERSION)
        return EW_REFUSE(
            host, "%s: it has version %g, and this Elsewise reads version %d; upgrade Elsewise",
            path, version, RESULTS_VERSION);
    return add_context(host, fields_from_json(host, fields, json, to), "%s", path);
}

ew_status record_from_json(const ew_host *host, const char *path, json_t *json,
                           run_record *record) {
    record->annotations = NULL;
    EW_TRY(read_versioned(host, path, record_fields, json, record));
    return add_context(host, fields_from_json(host, remarks_fields, json, &record->said), "%s",
                       path);
}

ew_status manifest_read(const ew_host *host, const char *out, manifest *study) {
    const char *path = NEED(path_join(host, out, MANIFEST_FILE));
    json_t *json;
    if (!path_exists(path))
        return EW_REFUSE(
            host,
            "%s holds no results: it has no %s; give the folder that `elsewise run --out` wrote",
            out, MANIFEST_FILE);
    EW_TRY(json_read(host, path, &json));
    return read_versioned(host, path, manifest_fields, json, study);
}

const char *run_name(const ew_host *host, const char *entry_folder, int64_t replicate) {
    return ew_format(host, "%s/%ld", entry_folder, (long)replicate);
}

const char *entry_title(const ew_host *host, const char *label, const char *variant) {
    return *variant ? ew_format(host, "%s (%s)", label, variant) : label;
}
