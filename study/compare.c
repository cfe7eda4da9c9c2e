/* Comparing entries: paired differences for swept options, and the ranking of models. */
#include "study/results.h"

#include "base/scope.h"
#include "basics/text.h"
#include "pipeline/sweep.h"

#include <math.h>
#include <string.h>

typedef struct {
    const ew_host *host;
    study_results *results;
    int64_t room;
    double *gaps;        /* one a replicate */
    double *half_widths; /* by degrees of freedom; 0 until needed */
} comparison;

static ew_status add_differences(comparison *work, paired_difference pair) {
    study_results *results = work->results;
    for (int64_t s = 0; s < pair.entry->series_count; s++) {
        const metric_series *ours = pair.series = &pair.entry->series[s];
        const metric_series *theirs =
            find_series(pair.baseline, ours->split, ours->policy, ours->rate, ours->metric);
        if (!theirs)
            continue;
        for (int64_t r = 0; r < results->replicate_count; r++)
            work->gaps[r] = ours->values[r] - theirs->values[r];
        pair.difference = ew_mean_of(work->gaps, results->replicate_count);
        const int64_t degrees = pair.difference.count - 1;
        if (degrees < 0)
            continue;
        if (degrees > 0 && work->half_widths[degrees] == 0)
            work->half_widths[degrees] = ew_student_half_width(results->level, degrees);
        pair.low =
            pair.difference.mean - work->half_widths[degrees] * pair.difference.standard_error;
        pair.high =
            pair.difference.mean + work->half_widths[degrees] * pair.difference.standard_error;
        EW_TRY(ew_reserve(work->host, &results->differences, &work->room,
                          results->difference_count + 1, sizeof pair));
        results->differences[results->difference_count++] = pair;
    }
    return EW_OK;
}

static const char *entry_key(const ew_host *host, const char *label, json_t *swept) {
    return scope_format(host, "%s\n%s", label, sweep_print(host, swept));
}

/* The baseline of an option is its first value, with the other options as they are. It comes
 * earlier in the plan, as does the model's first variant, which has every first value. */
ew_status results_compare(const ew_host *host, study_results *results) {
    comparison work = {.host = host,
                       .results = results,
                       .gaps = NEW(host, double, results->replicate_count),
                       .half_widths = NEW(host, double, results->replicate_count)};
    json_t *positions = scope_keep(host, json_object()), *value;
    const entry_results *first = results->entries;
    for (int64_t e = 0; e < results->entry_count; e++) {
        paired_difference pair = {.entry = &results->entries[e]};
        first = strcmp(first->label, pair.entry->label) == 0 ? first : pair.entry;
        json_object_foreach (pair.entry->swept, pair.option, value) {
            json_t *rival = scope_keep(host, json_copy(pair.entry->swept));
            json_object_set(rival, pair.option, json_object_get(first->swept, pair.option));
            const json_t *position =
                json_object_get(positions, entry_key(host, first->label, rival));
            if (!position)
                continue;
            pair.baseline = &results->entries[json_integer_value(position)];
            EW_TRY(add_differences(&work, pair));
        }
        json_object_set_new(positions, entry_key(host, first->label, pair.entry->swept),
                            json_integer(e));
    }
    return EW_OK;
}

const char *ranking_metric(const study_results *results) {
    static const char *const candidates[] = {"dr_loss", "factual_rmse"};
    for (int64_t c = 0; c < EW_COUNT(candidates); c++)
        for (int64_t e = 0; e < results->entry_count; e++)
            if (find_series(&results->entries[e], "out", "none", 0, candidates[c]))
                return candidates[c];
    return NULL;
}

const entry_results *best_entry(const study_results *results) {
    const char *metric = ranking_metric(results);
    const entry_results *best = NULL;
    double lowest = INFINITY;
    for (int64_t e = 0; metric && e < results->entry_count; e++) {
        const entry_results *entry = &results->entries[e];
        const metric_series *series = find_series(entry, "out", "none", 0, metric);
        if (series && series->summary.mean < lowest) {
            lowest = series->summary.mean;
            best = entry;
        }
    }
    return best;
}
