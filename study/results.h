/* A study's results, gathered from its finished runs, and the tables that are made of them. */
#ifndef STUDY_RESULTS_H
#define STUDY_RESULTS_H

#include <elsewise/sdk/statistics.h>

#include <elsewise/host.h>
#include <jansson.h>
#include <stdbool.h>

typedef struct {
    const char *split, *policy, *metric;
    double rate;
    double *values; /* one a replicate; NAN where there is none */
    ew_sample_mean summary;
} metric_series;

typedef struct {
    const char *label, *variant, *folder;
    json_t *swept;
    int64_t finished, failed;

    /* One a replicate, or NULL: run.json's effects and notes, and the cause of a failure. */
    json_t **runs;
    const char **failures;

    /* The first finished run. It also keeps run.json's data and hashes. */
    json_t *first;

    int64_t series_count, series_room;
    metric_series *series;
    json_t *series_positions;
} entry_results;

/* Between two variants that differ in one swept option, over the replicates that both finished. */
typedef struct {
    const entry_results *entry, *baseline;
    const char *option;
    const metric_series *series; /* the entry's */
    ew_sample_mean difference;
    double low, high; /* NAN without two replicates */
} paired_difference;

typedef struct {
    const char *out;
    json_t *manifest;
    double level;
    int64_t replicate_count, entry_count, difference_count;
    int64_t finished, failed, missing; /* runs */
    int64_t *replicates;
    entry_results *entries;
    paired_difference *differences;
} study_results;

ew_status results_read_manifest(const ew_host *host, const char *out, json_t **manifest);

/* Reads the folder's study.json if `manifest` is NULL. */
ew_status results_gather(const ew_host *host, const char *out, json_t *manifest,
                         study_results *results);

/* The whole of the run.json of an entry's `r`th replicate, which must have finished. */
ew_status results_read_run(const ew_host *host, const study_results *results,
                           const entry_results *entry, int64_t r, json_t **run);

ew_status results_compare(const ew_host *host, study_results *results);

/* NULL if the entry has no such metric. */
const metric_series *find_series(const entry_results *entry, const char *split, const char *policy,
                                 double rate, const char *metric);

typedef struct {
    const char *metric, *split;
} metric_column;

enum { MOST_COLUMNS = 8 };

/* The metrics that say most about a study's models, among those that it has. Gives their count. */
int64_t headline_columns(const study_results *results, int64_t most, metric_column *chosen);

/* A metric in a few plain words, or else its name. */
const char *metric_title(const char *metric);

/* The metric that ranks the models, on held-out rows and without ground truth: "dr_loss" or
 * "factual_rmse". NULL if there is neither. */
const char *ranking_metric(const study_results *results);

/* The best-ranked finished entry, or NULL if none can be ranked. */
const entry_results *best_entry(const study_results *results);

/* "vae" or "vae (latent=10)" */
const char *entry_title(const ew_host *host, const char *label, const char *variant);

/* Refuses if a table would replace a file of the user's. */
ew_status results_check_folder(const ew_host *host, const char *out);
ew_status results_publish_manifest(const ew_host *host, const char *out, const json_t *manifest);

/* Gathers, writes every table and prints the summary. The data's own notes are printed only with
 * `all_notes`, since a study that has just run has shown them. */
ew_status results_build(const ew_host *host, const char *out, json_t *manifest, bool all_notes);

void results_print(const ew_host *host, const study_results *results);

#endif
