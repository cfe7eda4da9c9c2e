/* run.json and study.json. docs/formats.md describes them. When a file is read, a number that it
 * lacks is NAN, a text "" and a list empty. */
#ifndef CORE_STORE_RECORD_H
#define CORE_STORE_RECORD_H

#include "base/remarks.h"
#include "store/answer.h"

#define MANIFEST_FILE "study.json"
#define RECORD_FILE "run.json"
#define MODEL_FILE "model.safetensors"
#define PREDICTIONS_FILE "predictions.csv"

enum { RESULTS_VERSION = 1 };

typedef struct {
    ew_schema schema; /* with `feature_count`, but no features */
    int64_t training_rows, test_rows;
    int64_t notes; /* how many of the run's notes, from the first, are the dataset's */
    bool truth;
    LIST_OF(ew_column_use) columns;
    text_list rows_left_out, caveats;
} data_summary;

typedef struct {
    const char *split, *policy;
    double rate;
    named_numbers values;
} metric_group;

typedef LIST_OF(metric_group) metric_groups;

typedef struct {
    double estimate, low, high, standard_error;
} interval;

#define NO_INTERVAL ((interval){NAN, NAN, NAN, NAN})

/* A line of effects.csv: from the main estimator, or else with "model" for its estimator. */
typedef struct {
    const char *treatment, *estimator;
    interval value, difference_in_means;
} average_effect;

typedef struct {
    int64_t version, replicate;
    const char *elsewise, *model, *variant, *blas_core; /* `model` is "" in a study without one */
    int64_t study_seed;
    const char *data_seed, *fit_seed, *draw_seed;
    const char *run_hash, *data_hash, *plugin_hash, *model_hash;
    json_t *options, *annotations; /* for scripts alone */
    data_summary data;
    named_numbers seconds;
    metric_groups metrics;
    LIST_OF(average_effect) effects;
    answer_list answers;
    question_list questions;
    bool effects_vary; /* the model predicts different effects for different rows */
    remarks said;
} run_record;

/* One variant of one model, which has a run for each replicate. */
typedef struct {
    const char *label, *variant, *folder;
    named_texts swept;
} manifest_entry;

typedef struct {
    int64_t version, seed;
    const char *pipeline;
    double level;
    LIST_OF(int64_t) replicates;
    LIST_OF(manifest_entry) entries;
} manifest;

extern const json_field remarks_fields[];

ew_status record_to_json(const ew_host *host, const run_record *run, json_t **made);

/* A file_writer. */
ew_status manifest_write(const ew_host *host, FILE *file, const void *study);

/* Members that `json` lacks are left empty. `path` is for messages. */
ew_status record_from_json(const ew_host *host, const char *path, json_t *json, run_record *record);
ew_status manifest_read(const ew_host *host, const char *out, manifest *study);

/* A run's folder within the results folder, which also serves as its name. NULL without memory. */
const char *run_name(const ew_host *host, const char *entry_folder, int64_t replicate);

/* "vae" or "vae (latent=10)" */
const char *entry_title(const ew_host *host, const char *label, const char *variant);

#endif
