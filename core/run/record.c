#include "run/record.h"

#include "base/json.h"
#include "base/scope.h"
#include "run/data.h"
#include "store/schema.h"

enum { MOST_CURVE_POINTS = 120 };

static json_t *describe_data(const ew_host *host, const ew_data *data) {
    const ew_schema *schema = data->train->rows->schema;
    json_t *json = schema_to_json(schema);
    json_object_del(json, "image");
    json_object_update_new(json, json_pack("{sI sI sI sb}", "features",
                                           (json_int_t)schema->feature_count, "training_rows",
                                           (json_int_t)data->train->rows->count, "test_rows",
                                           (json_int_t)(data->test ? data->test->rows->count : 0),
                                           "truth", data->train->truth != NULL));
    /* How many of the run's notes, from the first, are the dataset's. */
    json_object_set_new(json, "notes",
                        json_integer((json_int_t)json_array_size(journal_of(host)->notes)));
    return json;
}

json_t *record_begin(const ew_host *host, const run_job *job) {
    const study_entry *entry = job->entry;
    const int64_t seed = job->pipeline->seed;
    json_t *options = json_pack("{sO sO sO}", "dataset", entry->dataset->json, "model",
                                entry->model->json, "sampler", entry->sampler->json);
    json_object_update_new(options, shared_options(job->pipeline));
    json_t *seeds = json_pack("{sI ss ss ss}", "study", (json_int_t)seed, "data",
                              digest_print(host, seed_for(seed, job->replicate, SEED_DATA)), "fit",
                              digest_print(host, seed_for(seed, job->replicate, SEED_FIT)), "draws",
                              digest_print(host, seed_for(seed, job->replicate, SEED_DRAWS)));
    json_t *hashes = json_pack("{ss ss ss}", "run", digest_print(host, entry->digest), "data",
                               digest_print(host, entry->data_digest), "plugin",
                               digest_print(host, entry->model->plugin->digest));
    return scope_keep(host,
                      json_pack("{si ss so so sI so so so so so s{}}", "version", RESULTS_VERSION,
                                "elsewise", ELSEWISE_VERSION, "model", json_text(entry->label),
                                "variant", json_text(entry->variant), "replicate",
                                (json_int_t)job->replicate, "options", options, "seeds", seeds,
                                "hashes", hashes, "blas_core", json_text(blas_core_name()), "data",
                                describe_data(host, job->data), "seconds"));
}

static json_t *thin_curve(const json_t *values) {
    const size_t count = json_array_size(values);
    const size_t stride = (count + MOST_CURVE_POINTS - 1) / MOST_CURVE_POINTS;
    json_t *kept = json_array();
    for (size_t i = 0; i < count; i += stride)
        json_array_append(kept, json_array_get(values, i));
    return json_pack("{sI so}", "stride", (json_int_t)stride, "values", kept);
}

void record_end(const ew_host *host, json_t *record) {
    json_t *curves = json_object(), *bars = json_object(), *values;
    const char *series;
    json_object_foreach (journal_of(host)->records, series, values) {
        if (json_is_array(values))
            json_object_set_new(curves, series, thin_curve(values));
        else
            json_object_set(bars, series, values);
    }
    json_object_update_new(record, json_pack("{sO so so}", "notes", journal_of(host)->notes,
                                             "curves", curves, "bars", bars));
}
