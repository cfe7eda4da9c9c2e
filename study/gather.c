#include "study/results.h"

#include "base/json.h"
#include "base/scope.h"
#include "basics/text.h"
#include "study/folder.h"
#include "study/plan.h"

#include <math.h>
#include <string.h>

const char *entry_title(const ew_host *host, const char *label, const char *variant) {
    return *variant ? scope_format(host, "%s (%s)", label, variant) : label;
}

static void series_key(char key[MESSAGE_SIZE], const char *split, const char *policy, double rate,
                       const char *metric) {
    snprintf(key, MESSAGE_SIZE, "%s\n%a\n%s\n%s", split, rate, metric, policy);
}

const metric_series *find_series(const entry_results *entry, const char *split, const char *policy,
                                 double rate, const char *metric) {
    char key[MESSAGE_SIZE];
    series_key(key, split, policy, rate, metric);
    const json_t *position = json_object_get(entry->series_positions, key);
    return position ? &entry->series[json_integer_value(position)] : NULL;
}

static ew_status add_series(const ew_host *host, entry_results *entry, metric_series series,
                            int64_t replicate_count) {
    char key[MESSAGE_SIZE];
    series_key(key, series.split, series.policy, series.rate, series.metric);
    json_object_set_new_nocheck(entry->series_positions, key, json_integer(entry->series_count));
    EW_TRY(ew_reserve(host, &entry->series, &entry->series_room, entry->series_count + 1,
                      sizeof series));
    series.split = scope_format(host, "%s", series.split);
    series.policy = scope_format(host, "%s", series.policy);
    series.metric = scope_format(host, "%s", series.metric);
    series.values = NEW(host, double, replicate_count);
    for (int64_t r = 0; r < replicate_count; r++)
        series.values[r] = NAN;
    entry->series[entry->series_count++] = series;
    return EW_OK;
}

static ew_status add_metrics(const ew_host *host, const study_results *results,
                             entry_results *entry, int64_t replicate, const json_t *run) {
    size_t i;
    json_t *group, *value;
    json_array_foreach (json_object_get(run, "metrics"), i, group) {
        metric_series wanted = {.split = json_text_at(group, "split"),
                                .policy = json_text_at(group, "policy"),
                                .rate = json_number_at(group, "reject_rate")};
        json_object_foreach (json_object_get(group, "values"), wanted.metric, value) {
            const metric_series *series =
                find_series(entry, wanted.split, wanted.policy, wanted.rate, wanted.metric);
            if (!series) {
                EW_TRY(add_series(host, entry, wanted, results->replicate_count));
                series = &entry->series[entry->series_count - 1];
            }
            series->values[replicate] = json_number_value(value);
        }
    }
    return EW_OK;
}

static ew_status check_version(const ew_host *host, const char *path, const json_t *json) {
    const double version = json_number_at(json, "version");
    if (version == RESULTS_VERSION)
        return EW_OK;
    return EW_REFUSE(host,
                     "%s: it has version %g, and this Elsewise reads version %d; upgrade Elsewise",
                     path, version, RESULTS_VERSION);
}

static const char *record_path(const ew_host *host, const study_results *results,
                               const entry_results *entry, int64_t r) {
    return scope_format(host, "%s/%s/" RECORD_FILE, results->out,
                        run_name(host, entry->folder, results->replicates[r]));
}

ew_status results_read_run(const ew_host *host, const study_results *results,
                           const entry_results *entry, int64_t r, json_t **run) {
    return json_read(host, record_path(host, results, entry, r), run);
}

/* `scratch` lasts only while this run is read. */
static ew_status add_run(const ew_host *host, const ew_host *scratch, study_results *results,
                         entry_results *entry, int64_t r) {
    const char *name = run_name(scratch, entry->folder, results->replicates[r]);
    if (!run_is_finished(scratch, results->out, name)) {
        const char *cause = run_failure(scratch, results->out, name);
        entry->failures[r] = cause ? scope_format(host, "%s", cause) : NULL;
        entry->failed += cause != NULL;
        return EW_OK;
    }
    static const char *const members[] = {"version", "metrics", "effects",
                                          "notes",   "data",    "hashes"};
    const int64_t count = EW_COUNT(members) - (entry->first ? 2 : 0);
    const char *path = record_path(scratch, results, entry, r);
    json_t *run;
    EW_TRY(json_read_members(scratch, path, members, count, &run));
    EW_TRY(check_version(host, path, run));
    EW_TRY(add_metrics(host, results, entry, r, run));
    json_object_del(run, "metrics");
    entry->runs[r] = scope_keep(host, json_incref(run));
    entry->first = entry->first ? entry->first : entry->runs[r];
    entry->finished++;
    return EW_OK;
}

static ew_status gather_entry(const ew_host *host, study_results *results, const json_t *listed,
                              entry_results *entry) {
    *entry = (entry_results){.label = json_text_at(listed, "model"),
                             .variant = json_text_at(listed, "variant"),
                             .folder = json_text_at(listed, "folder"),
                             .swept = json_object_get(listed, "sweep"),
                             .runs = NEW(host, json_t *, results->replicate_count),
                             .failures = NEW(host, const char *, results->replicate_count),
                             .series_positions = scope_keep(host, json_object())};
    for (int64_t r = 0; r < results->replicate_count; r++) {
        const ew_host *scratch = scope_open(host);
        EW_TRY(add_run(host, scratch, results, entry, r));
        scope_close(scratch);
    }
    for (int64_t s = 0; s < entry->series_count; s++)
        entry->series[s].summary = ew_mean_of(entry->series[s].values, results->replicate_count);
    results->finished += entry->finished;
    results->failed += entry->failed;
    results->missing += results->replicate_count - entry->finished - entry->failed;
    return EW_OK;
}

ew_status results_read_manifest(const ew_host *host, const char *out, json_t **manifest) {
    const char *path = path_join(host, out, MANIFEST_FILE);
    if (!path_exists(path))
        return EW_REFUSE(
            host,
            "%s holds no results: it has no %s; give the folder that `elsewise run --out` wrote",
            out, MANIFEST_FILE);
    EW_TRY(json_read(host, path, manifest));
    return check_version(host, path, *manifest);
}

ew_status results_gather(const ew_host *host, const char *out, json_t *manifest,
                         study_results *results) {
    if (!manifest)
        EW_TRY(results_read_manifest(host, out, &manifest));
    const json_t *replicates = json_object_get(manifest, "replicates");
    const json_t *entries = json_object_get(manifest, "entries");
    *results = (study_results){.out = out,
                               .manifest = manifest,
                               .level = json_number_at(manifest, "level"),
                               .replicate_count = (int64_t)json_array_size(replicates),
                               .entry_count = (int64_t)json_array_size(entries)};
    results->replicates = NEW(host, int64_t, results->replicate_count);
    results->entries = NEW(host, entry_results, results->entry_count);
    for (int64_t r = 0; r < results->replicate_count; r++)
        results->replicates[r] = json_integer_value(json_array_get(replicates, r));
    for (int64_t e = 0; e < results->entry_count; e++)
        EW_TRY(gather_entry(host, results, json_array_get(entries, e), &results->entries[e]));
    return EW_OK;
}
