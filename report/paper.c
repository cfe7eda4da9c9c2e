#include "report/paper.h"

#include "base/scope.h"
#include "pipeline/sweep.h"

#include <math.h>
#include <string.h>

typedef struct {
    const ew_host *host;
    const study_results *results;
    metric_column columns[MOST_COLUMNS];
    int64_t column_count;
    paper_table table;
} builder;

static void begin(builder *work, const char *name, const char *caption,
                  const char *const *headings) {
    work->table = (paper_table){name, .caption = caption};
    for (; *headings; headings++)
        ADD(work->host, work->table.headings, *headings);
}

static void add_text(builder *work, const char *text) {
    ADD(work->host, work->table.cells, (paper_cell){.text = text});
}

static void add_number(builder *work, double value, double error, double low, double high) {
    ADD(work->host, work->table.cells, (paper_cell){NULL, value, error, low, .high = high});
}

static void add_mean(builder *work, const metric_series *series) {
    add_number(work, series ? series->summary.mean : NAN,
               series ? series->summary.standard_error : NAN, NAN, NAN);
}

static const char *title_of(const builder *work, const entry_results *entry) {
    return entry_title(work->host, entry->label, entry->variant);
}

static const char *over_replicates(const builder *work) {
    const long count = (long)work->results->replicate_count;
    const char *lacking = work->results->failed + work->results->missing
                              ? " Some runs failed or are unfinished, and are left out."
                              : "";
    return count > 1 ? ew_format(work->host, "Means and standard errors over %ld replicates.%s",
                                 count, lacking)
                     : "One replicate.";
}

/* Only errors have a best value, and only models on the same data compete. */
static bool is_lowest(const builder *work, const entry_results *entry, metric_column column) {
    const metric_series *own = find_series(entry, column.split, "none", 0, column.metric);
    int64_t rivals = 0;
    if (!own || strcmp(column.metric, "coverage") == 0 || strcmp(column.metric, "rmse_floor") == 0)
        return false;
    for (const entry_results *other = work->results->entries;
         other < work->results->entries + work->results->entry_count; other++) {
        if (!other->first || other == entry ||
            strcmp(other->first->data_hash, entry->first->data_hash) != 0)
            continue;
        const metric_series *theirs = find_series(other, column.split, "none", 0, column.metric);
        if (theirs && theirs->summary.mean < own->summary.mean)
            return false;
        rivals += theirs != NULL;
    }
    return rivals > 0;
}

static void tabulate_summary(builder *work) {
    begin(work, "summary",
          ew_format(work->host, "%s The lowest error on the same data is in bold.",
                    over_replicates(work)),
          (const char *const[]){"model", NULL});
    for (int64_t c = 0; c < work->column_count; c++) {
        const char *heading =
            ew_format(work->host, "%s (%s)", work->columns[c].metric, work->columns[c].split);
        ADD(work->host, work->table.headings, heading);
    }
    for (int64_t e = 0; work->column_count > 0 && e < work->results->entry_count; e++) {
        const entry_results *entry = &work->results->entries[e];
        add_text(work, title_of(work, entry));
        for (const metric_column *column = work->columns;
             column < work->columns + work->column_count; column++) {
            add_mean(work, find_series(entry, column->split, "none", 0, column->metric));
            work->table.cells.items[work->table.cells.count - 1].bold =
                is_lowest(work, entry, *column);
        }
    }
}

static void tabulate_policies(builder *work) {
    static const char *const headings[] = {"model",    "policy",    "rate",
                                           "rejected", "sqrt_pehe", "recommendation_error",
                                           "dr_loss",  NULL};
    begin(work, "policies",
          ew_format(work->host, "Errors on the held-out rows that each policy keeps. %s",
                    over_replicates(work)),
          headings);
    for (int64_t e = 0; e < work->results->entry_count; e++) {
        const entry_results *entry = &work->results->entries[e];
        FOR_EACH (const metric_series, series, entry->series) {
            if (strcmp(series->metric, "rejected") != 0 || strcmp(series->split, "out") != 0)
                continue;
            add_text(work, title_of(work, entry));
            add_text(work, series->policy);
            add_text(work, ew_format(work->host, "%g", series->rate));
            for (const char *const *metric = headings + 3; *metric; metric++)
                add_mean(work, find_series(entry, "out", series->policy, series->rate, *metric));
        }
    }
}

static void tabulate_pairs(builder *work, const char *name, paired_differences pairs) {
    begin(work, name,
          ew_format(work->host,
                    "Differences from the baseline, paired by replicate, with %g%% intervals.",
                    100 * work->results->level),
          (const char *const[]){"model", "baseline", "metric", "difference", NULL});
    FOR_EACH (const paired_difference, pair, pairs) {
        if (!is_headline(pair->series, work->columns, work->column_count))
            continue;
        add_text(work, title_of(work, pair->entry));
        add_text(work, title_of(work, pair->baseline));
        add_text(work, ew_format(work->host, "%s (%s)", pair->series->metric, pair->series->split));
        add_number(work, pair->difference.mean, NAN, pair->low, pair->high);
    }
}

static const char *blocking_findings(const builder *work, const population_answers *given,
                                     const char *said) {
    FOR_EACH (const answer, one, given->answers)
        FOR_EACH (const ew_finding, finding, one->findings)
            if (finding->gravity == EW_FINDING_GRAVE && !strstr(said, finding->headline))
                said = ew_format(work->host, "%s Warning: %s", said,
                                 *finding->headline ? finding->headline : finding->text);
    return said;
}

static void tabulate_estimates(builder *work) {
    const study_results *results = work->results;
    begin(work, "estimates",
          ew_format(work->host, "Estimates with %g%% intervals%s.", 100 * results->level,
                    results->replicate_count > 1 ? ", from the first replicate" : ""),
          (const char *const[]){"data", "estimator", "quantity", "treatment", "group", "estimate",
                                NULL});
    FOR_EACH (const population_answers, given, results->population) {
        if (given->replicate != results->replicates[0])
            continue;
        work->table.caption = blocking_findings(work, given, work->table.caption);
        FOR_EACH (const answer, one, given->answers)
            FOR_EACH (const ew_estimate, estimate, one->estimates) {
                add_text(work, sweep_print(work->host, given->entry->data_swept));
                add_text(work, entry_title(work->host, one->label, one->variant));
                add_text(work, estimate->quantity);
                add_text(work, estimate->treatment);
                add_text(work, estimate->group);
                add_number(work, estimate->value, NAN, estimate->low, estimate->high);
            }
    }
}

static void keep(const builder *work, paper_tables *all) {
    if (work->table.cells.count > 0)
        ADD(work->host, *all, work->table);
}

paper_tables paper_tables_of(const ew_host *host, const study_results *results) {
    builder work = {host, .results = results};
    paper_tables all = {0};
    work.column_count = headline_columns(results, MOST_COLUMNS, work.columns);
    tabulate_summary(&work);
    keep(&work, &all);
    tabulate_policies(&work);
    keep(&work, &all);
    tabulate_pairs(&work, "comparisons", results->comparisons);
    keep(&work, &all);
    tabulate_pairs(&work, "differences", results->differences);
    keep(&work, &all);
    tabulate_estimates(&work);
    keep(&work, &all);
    return all;
}
