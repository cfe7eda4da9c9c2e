/* The summary that a study prints when it ends. */
#include "study/results.h"

#include "base/json.h"
#include "base/scope.h"
#include "report/grid.h"
#include "report/report.h"

#include <math.h>
#include <string.h>

enum { MOST_MODEL_COLUMNS = 5 };

static const char *const policy_metrics[] = {"rejected", "sqrt_pehe", "recommendation_error",
                                             "dr_loss"};

static const char *number_text(const ew_host *host, double value) {
    const bool large = fabs(value) >= 1e4 && fabs(value) < 1e9;
    return isnan(value) ? "" : scope_format(host, large ? "%.0f" : "%.4g", value);
}

static const char *mean_text(const ew_host *host, const metric_series *series) {
    if (!series)
        return "";
    const char *mean = number_text(host, series->summary.mean);
    return series->summary.count > 1
               ? scope_format(host, "%s (%.2g)", mean, series->summary.standard_error)
               : mean;
}

static const char *interval_text(const ew_host *host, double low, double high) {
    return isnan(low)
               ? ""
               : scope_format(host, "%s to %s", number_text(host, low), number_text(host, high));
}

static grid *begin_grid(const ew_host *host, const char *const *headers, int64_t count) {
    grid *table = NEW(host, grid, 1);
    grid_cell(table, "model");
    grid_cell(table, "variant");
    for (int64_t i = 0; i < count; i++)
        grid_cell(table, headers[i]);
    return table;
}

static void begin_row(grid *table, const entry_results *entry) {
    grid_row(table);
    grid_cell(table, entry->label);
    grid_cell(table, entry->variant);
}

static void print_models(const ew_host *host, const study_results *results,
                         const metric_column *columns, int64_t count) {
    grid *table = begin_grid(host, NULL, 0);
    for (int64_t c = 0; c < count; c++)
        grid_cell(table, scope_format(host, "%s %s", columns[c].metric, columns[c].split));
    grid_cell(table, "failed");
    for (int64_t e = 0; e < results->entry_count; e++) {
        const entry_results *entry = &results->entries[e];
        begin_row(table, entry);
        for (int64_t c = 0; c < count; c++)
            grid_cell(table, mean_text(host, find_series(entry, columns[c].split, "none", 0,
                                                         columns[c].metric)));
        grid_cell(table, entry->failed ? scope_format(host, "%ld", (long)entry->failed) : "");
    }
    grid_print(table,
               results->replicate_count > 1
                   ? scope_format(host, "Models: mean (standard error) of %ld replicates",
                                  (long)results->replicate_count)
                   : "Models",
               "summary.csv");
}

static void print_policies(const ew_host *host, const study_results *results) {
    grid *table = begin_grid(host, (const char *const[]){"policy", "rate"}, 2);
    for (int64_t m = 0; m < EW_COUNT(policy_metrics); m++)
        grid_cell(table, policy_metrics[m]);
    for (int64_t e = 0; e < results->entry_count; e++) {
        const entry_results *entry = &results->entries[e];
        for (int64_t s = 0; s < entry->series_count; s++) {
            const metric_series *series = &entry->series[s];
            if (strcmp(series->metric, "rejected") != 0 || strcmp(series->split, "out") != 0)
                continue;
            begin_row(table, entry);
            grid_cell(table, series->policy);
            grid_cell(table, number_text(host, series->rate));
            for (int64_t m = 0; m < EW_COUNT(policy_metrics); m++)
                grid_cell(table, mean_text(host, find_series(entry, "out", series->policy,
                                                             series->rate, policy_metrics[m])));
        }
    }
    grid_print(table, "Policies, out-of-sample, over the rows kept", "summary.csv");
}

static void print_differences(const ew_host *host, const study_results *results,
                              const metric_column *columns, int64_t count) {
    static const char *const headers[] = {"against", "metric", "difference", "interval"};
    grid *table = begin_grid(host, headers, EW_COUNT(headers));
    for (int64_t i = 0; i < results->difference_count; i++) {
        const paired_difference *pair = &results->differences[i];
        const metric_series *series = pair->series;
        bool shown = false;
        for (int64_t c = 0; c < count; c++)
            shown |= strcmp(series->metric, columns[c].metric) == 0 &&
                     strcmp(series->split, columns[c].split) == 0;
        if (!shown || strcmp(series->policy, "none") != 0 ||
            strcmp(series->metric, "rmse_floor") == 0)
            continue;
        begin_row(table, pair->entry);
        grid_cell(table, scope_format(host, "%s=%s", pair->option,
                                      json_text_at(pair->baseline->swept, pair->option)));
        grid_cell(table, scope_format(host, "%s %s", series->metric, series->split));
        grid_cell(table, number_text(host, pair->difference.mean));
        grid_cell(table, interval_text(host, pair->low, pair->high));
    }
    grid_print(table,
               scope_format(host, "Paired differences, with %g%% intervals", 100 * results->level),
               "differences.csv");
}

/* Only where no ground truth makes the metrics the thing to look at. */
static void print_effects(const ew_host *host, const study_results *results) {
    static const char *const headers[] = {"treatment", "estimate", "interval"};
    grid *table = begin_grid(host, headers, EW_COUNT(headers));
    json_t *printed = scope_keep(host, json_array()), *effect;
    const json_t *data = NULL;
    for (int64_t e = 0; e < results->entry_count; e++) {
        const entry_results *entry = &results->entries[e];
        data = entry->first ? json_object_get(entry->first, "data") : data;
        size_t i;
        json_array_foreach (json_object_get(entry->first, "effects"), i, effect) {
            const bool robust = strcmp(json_text_at(effect, "estimator"), "aipw") == 0;
            if (robust && !json_append_distinct(printed, effect))
                continue;
            begin_row(table, robust ? &(entry_results){.label = "(AIPW)", .variant = ""} : entry);
            grid_cell(table, json_text_at(effect, "treatment"));
            grid_cell(table, number_text(host, json_number_at(effect, "estimate")));
            grid_cell(table, json_object_get(effect, "low")
                                 ? interval_text(host, json_number_at(effect, "low"),
                                                 json_number_at(effect, "high"))
                                 : "");
        }
    }
    const json_t *treatment = json_object_get(data, "treatment");
    if (json_is_true(json_object_get(data, "truth")) ||
        strcmp(json_text_at(treatment, "kind"), "arms") != 0)
        return;
    grid_print(table,
               scope_format(
                   host, "Average effects on %s against the control '%s', with %g%% intervals%s",
                   json_text_at(json_object_get(data, "outcome"), "column"),
                   json_string_value(json_array_get(json_object_get(treatment, "names"), 0)),
                   100 * results->level, results->replicate_count > 1 ? " (first replicate)" : ""),
               "effects.csv");
}

void results_print(const ew_host *host, const study_results *results) {
    metric_column columns[MOST_MODEL_COLUMNS];
    const int64_t count = headline_columns(results, MOST_MODEL_COLUMNS, columns);
    print_models(host, results, columns, count);
    print_policies(host, results);
    print_differences(host, results, columns, count);
    print_effects(host, results);

    const entry_results *best = best_entry(results);
    putchar('\n');
    if (best && results->entry_count > 1 &&
        !json_is_true(json_object_get(json_object_get(best->first, "data"), "truth")))
        printf("Best by held-out %s: %s\n", ranking_metric(results),
               entry_title(host, best->label, best->variant));
    printf("Runs: %ld finished, %ld failed", (long)results->finished, (long)results->failed);
    if (results->missing > 0)
        printf(", %ld still to do", (long)results->missing);
    printf(". Results are in %s; start with " REPORT_FILE "\n", results->out);
}
