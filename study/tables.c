/* The files at the top of a results folder. Their columns are a promise: add new ones at the end.
 */
#include "study/results.h"

#include "base/json.h"
#include "base/scope.h"
#include "report/report.h"
#include "study/csv.h"
#include "study/folder.h"

#include <math.h>
#include <string.h>

static void write_entry(FILE *file, const entry_results *entry) {
    csv_text(file, entry->label, ',');
    csv_text(file, entry->variant, ',');
}

static void write_series(FILE *file, const metric_series *series) {
    csv_text(file, series->split, ',');
    csv_text(file, series->policy, ',');
    csv_number(file, series->rate, ',');
    csv_text(file, series->metric, ',');
}

static void metric_lines(FILE *file, const entry_results *entry, int64_t r, long replicate) {
    for (int64_t s = 0; s < entry->series_count; s++) {
        if (isnan(entry->series[s].values[r]))
            continue;
        write_entry(file, entry);
        fprintf(file, "%ld,", replicate);
        write_series(file, &entry->series[s]);
        csv_number(file, entry->series[s].values[r], '\n');
    }
}

static void effect_lines(FILE *file, const entry_results *entry, int64_t r, long replicate) {
    static const char *const numbers[] = {"estimate", "low", "high"};
    size_t i;
    const json_t *effect;
    json_array_foreach (json_object_get(entry->runs[r], "effects"), i, effect) {
        write_entry(file, entry);
        fprintf(file, "%ld,", replicate);
        csv_text(file, json_text_at(effect, "treatment"), ',');
        csv_text(file, json_text_at(effect, "estimator"), ',');
        for (int n = 0; n < 3; n++) {
            const json_t *value = json_object_get(effect, numbers[n]);
            csv_number(file, value ? json_number_value(value) : NAN, n < 2 ? ',' : '\n');
        }
    }
}

static void failure_lines(FILE *file, const entry_results *entry, int64_t r, long replicate) {
    if (!entry->failures[r])
        return;
    write_entry(file, entry);
    fprintf(file, "%ld,", replicate);
    csv_text(file, entry->failures[r], '\n');
}

static void summary_lines(FILE *file, const study_results *results) {
    for (int64_t e = 0; e < results->entry_count; e++) {
        const entry_results *entry = &results->entries[e];
        for (int64_t s = 0; s < entry->series_count; s++) {
            const ew_sample_mean *summary = &entry->series[s].summary;
            write_entry(file, entry);
            write_series(file, &entry->series[s]);
            csv_number(file, summary->mean, ',');
            csv_number(file, summary->standard_error, ',');
            fprintf(file, "%ld,%ld\n", (long)summary->count, (long)entry->failed);
        }
    }
}

static void difference_lines(FILE *file, const study_results *results) {
    for (int64_t i = 0; i < results->difference_count; i++) {
        const paired_difference *pair = &results->differences[i];
        write_entry(file, pair->entry);
        csv_text(file, pair->baseline->variant, ',');
        csv_text(file, pair->option, ',');
        write_series(file, pair->series);
        csv_number(file, pair->difference.mean, ',');
        csv_number(file, pair->low, ',');
        csv_number(file, pair->high, ',');
        fprintf(file, "%ld\n", (long)pair->difference.count);
    }
}

/* A table has lines for each run, or for the whole study. */
typedef struct {
    const char *name, *header;
    void (*run_lines)(FILE *file, const entry_results *entry, int64_t r, long replicate);
    void (*study_lines)(FILE *file, const study_results *results);
    const study_results *results;
} table;

static const table tables[] = {
    {"metrics.csv", "model,variant,replicate,split,policy,reject_rate,metric,value",
     .run_lines = metric_lines},
    {"summary.csv",
     "model,variant,split,policy,reject_rate,metric,mean,standard_error,count,failed",
     .study_lines = summary_lines},
    {"effects.csv", "model,variant,replicate,treatment,estimator,estimate,low,high",
     .run_lines = effect_lines},
    {"differences.csv",
     "model,variant,baseline,option,split,policy,reject_rate,metric,difference,low,high,count",
     .study_lines = difference_lines},
    {"failures.csv", "model,variant,replicate,cause", .run_lines = failure_lines},
};

static ew_status write_table(const ew_host *host, FILE *file, const void *context) {
    (void)host;
    const table *written = context;
    const study_results *results = written->results;
    fprintf(file, "%s\n", written->header);
    if (written->study_lines)
        written->study_lines(file, results);
    for (int64_t e = 0; written->run_lines && e < results->entry_count; e++)
        for (int64_t r = 0; r < results->replicate_count; r++)
            written->run_lines(file, &results->entries[e], r, (long)results->replicates[r]);
    return EW_OK;
}

ew_status results_check_folder(const ew_host *host, const char *out) {
    for (int64_t i = 0; i < EW_COUNT(tables); i++)
        EW_TRY(folder_check_ours(host, out, tables[i].name));
    EW_TRY(folder_check_ours(host, out, REPORT_FILE));
    return folder_check_ours(host, out, MANIFEST_FILE);
}

ew_status results_publish_manifest(const ew_host *host, const char *out, const json_t *manifest) {
    return folder_publish(host, out, MANIFEST_FILE, write_string,
                          scope_format(host, "%s\n", json_print(host, manifest, JSON_INDENT(1))));
}

/* Each entry's first run speaks for the rest, whose notes differ at most in their counts. */
static void print_notes(const ew_host *host, const study_results *results, bool all_notes) {
    enum { MOST_NOTES = 30 };
    json_t *printed = scope_keep(host, json_array()), *note;
    for (int64_t e = 0; e < results->entry_count; e++) {
        const json_t *run = results->entries[e].first;
        size_t i;
        json_array_foreach (json_object_get(run, "notes"), i, note) {
            const bool warning = strcmp(json_text_at(note, "level"), "warning") == 0;
            const bool of_data = (double)i < json_number_at(json_object_get(run, "data"), "notes");
            if ((!of_data || (all_notes && warning)) && json_array_size(printed) < MOST_NOTES &&
                json_append_distinct(printed, note))
                print_message(warning ? "warning: " : "note: ", json_text_at(note, "text"));
        }
    }
}

static ew_status build(const ew_host *host, const char *out, json_t *manifest, bool all_notes) {
    /* Gathering under the lock means that the last command to finish sees every run. */
    study_results results;
    EW_TRY(folder_lock(host, out, "tables"));
    EW_TRY(results_gather(host, out, manifest, &results));
    EW_TRY(results_compare(host, &results));
    if (manifest)
        EW_TRY(results_publish_manifest(host, out, manifest));
    for (int64_t i = 0; i < EW_COUNT(tables); i++) {
        table written = tables[i];
        written.results = &results;
        EW_TRY(folder_publish(host, out, written.name, write_table, &written));
    }
    EW_TRY(folder_publish(host, out, REPORT_FILE, report_write, &results));
    print_notes(host, &results, all_notes);
    results_print(host, &results);
    return EW_OK;
}

ew_status results_build(const ew_host *host, const char *out, json_t *manifest, bool all_notes) {
    const ew_host *scope = scope_open(host);
    const ew_status status = build(scope, out, manifest, all_notes);
    scope_close(scope);
    return status;
}
