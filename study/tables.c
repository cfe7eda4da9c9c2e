/* The files at the top of a results folder. Their columns are a promise: add new ones at the end.
 */
#include "study/tables.h"

#include "base/scope.h"
#include "pipeline/sweep.h"
#include "study/csv.h"
#include "study/estimator_tables.h"
#include "study/folder.h"

#include <math.h>
#include <string.h>

#define ESTIMATES_FILE "estimates.csv"
#define QUESTIONS_FILE "questions.csv"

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
    FOR_EACH (const metric_series, series, entry->series) {
        if (isnan(series->values[r]))
            continue;
        write_entry(file, entry);
        fprintf(file, "%ld,", replicate);
        write_series(file, series);
        csv_number(file, series->values[r], '\n');
    }
}

static void effect_lines(FILE *file, const entry_results *entry, int64_t r, long replicate) {
    if (!entry->runs[r])
        return;
    FOR_EACH (const average_effect, effect, entry->runs[r]->effects) {
        write_entry(file, entry);
        fprintf(file, "%ld,", replicate);
        csv_text(file, effect->treatment, ',');
        csv_text(file, effect->estimator, ',');
        csv_number(file, effect->value.estimate, ',');
        csv_number(file, effect->value.low, ',');
        csv_number(file, effect->value.high, '\n');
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
        FOR_EACH (const metric_series, series, entry->series) {
            const ew_sample_mean *summary = &series->summary;
            write_entry(file, entry);
            write_series(file, series);
            csv_number(file, summary->mean, ',');
            csv_number(file, summary->standard_error, ',');
            fprintf(file, "%ld,%ld\n", (long)summary->count, (long)entry->failed);
        }
    }
}

static void pair_lines(FILE *file, paired_differences pairs) {
    FOR_EACH (const paired_difference, pair, pairs) {
        write_entry(file, pair->entry);
        csv_text(file, pair->option ? pair->baseline->variant : pair->baseline->label, ',');
        csv_text(file, pair->option ? pair->option : pair->baseline->variant, ',');
        write_series(file, pair->series);
        csv_number(file, pair->difference.mean, ',');
        csv_number(file, pair->low, ',');
        csv_number(file, pair->high, ',');
        fprintf(file, "%ld\n", (long)pair->difference.count);
    }
}

static void difference_lines(FILE *file, const study_results *results) {
    pair_lines(file, results->differences);
}

static void comparison_lines(FILE *file, const study_results *results) {
    pair_lines(file, results->comparisons);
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
    {"comparisons.csv",
     "model,variant,baseline,baseline_variant,split,policy,reject_rate,metric,difference,low,high,"
     "count",
     .study_lines = comparison_lines},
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

static ew_status write_estimates(const ew_host *host, FILE *file, const void *context) {
    const study_results *results = context;
    ew_frame lines;
    EW_TRY(estimates_frame(host, (answer_list){0}, "", 0, &lines));
    EW_TRY(csv_write_frame(host, file, &lines));
    FOR_EACH (const population_answers, given, results->population) {
        const ew_host *scratch = NEED(scope_open(host));
        const char *variant = NEED(sweep_print(scratch, given->entry->data_swept));
        EW_TRY(estimates_frame(scratch, given->answers, variant, given->replicate, &lines));
        csv_lines(file, &lines);
        scope_close(scratch);
    }
    return EW_OK;
}

/* Those of the first replicate that has a decisive one, or else of the first. */
static ew_status write_questions(const ew_host *host, FILE *file, const void *context) {
    const study_results *results = context;
    question_list questions = {0};
    FOR_EACH (const population_answers, given, results->population)
        if (questions.count == 0 ||
            (!decisive_question(questions) && decisive_question(given->questions)))
            questions = given->questions;
    ew_frame lines;
    EW_TRY(questions_frame(host, questions, &lines));
    return csv_write_frame(host, file, &lines);
}

ew_status tables_check_folder(const ew_host *host, const char *out) {
    FOR_EACH (const char *, name, derived_files)
        EW_TRY(folder_check_ours(host, out, *name));
    return folder_check_ours(host, out, MANIFEST_FILE);
}

/* Another pipeline's tables go first, lest they pass for this one's. */
static ew_status publish_manifest(const ew_host *host, const char *out, const manifest *plan) {
    const char *before, *after;
    EW_TRY(text_write(host, manifest_write, plan, &after));
    EW_TRY(note_read(host, path_join(host, out, MANIFEST_FILE), &before));
    if (!before || strcmp(before, after) != 0)
        EW_TRY(folder_retract_derived(host, out));
    return folder_publish(host, out, MANIFEST_FILE, manifest_write, plan);
}

ew_status tables_begin(const ew_host *parent, const char *out, const manifest *plan) {
    const ew_host *host = NEED(scope_open(parent));
    EW_TRY(folder_lock(host, out, MANIFEST_LOCK));
    return scope_end(host, publish_manifest(host, out, plan));
}

ew_status tables_build(const ew_host *host, const char *out, const manifest *plan,
                       study_results *results) {
    if (!plan) { /* a folder that holds no results is refused, and left as it is */
        EW_TRY(manifest_read(host, out, &(manifest){0}));
        EW_TRY(folder_prepare(host, out));
    }
    EW_TRY(folder_lock(host, out, MANIFEST_LOCK));
    EW_TRY(results_gather(host, out, plan, results));
    EW_TRY(results_compare(host, results));
    EW_TRY(plan ? publish_manifest(host, out, plan) : results_check_parts(host, results));
    for (int64_t i = 0; i < EW_COUNT(tables); i++) {
        table written = tables[i];
        written.results = results;
        EW_TRY(folder_publish(host, out, written.name, write_table, &written));
    }
    EW_TRY(folder_publish(host, out, ESTIMATES_FILE, write_estimates, results));
    EW_TRY(folder_publish_private(host, out, QUESTIONS_FILE, write_questions, results));
    return estimator_tables_publish(host, results);
}
