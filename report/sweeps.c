/* What changes with a swept option. */
#include "report/sections.h"

#include "base/scope.h"
#include "pipeline/sweep.h"
#include "report/chart.h"
#include "report/marked.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_OPTIONS = 4, MOST_METRICS = 4, MOST_VALUES = 40 };

/* The errors worth a chart each: the recovery probes', if any, and then the headline ones. */
static int64_t choose_metrics(const study_results *study, metric_column *chosen) {
    int64_t count = 0;
    FOR_EACH (const metric_series, series, study->entries->series) {
        const char *suffix = strrchr(series->metric, '_');
        if (suffix && strcmp(suffix, "_mse") == 0 && count < MOST_METRICS / 2)
            chosen[count++] = (metric_column){series->metric, series->split};
    }
    metric_column columns[MOST_COLUMNS];
    const int64_t width = headline_columns(study, MOST_COLUMNS, columns);
    for (int64_t c = 0; c < width && count < MOST_METRICS; c++)
        if (strcmp(columns[c].metric, "rmse_floor") != 0)
            chosen[count++] = columns[c];
    return count;
}

/* An option's first few values. */
static text_list values_of(const ew_host *host, const study_results *study, const char *option) {
    text_list values = {0};
    for (int64_t e = 0; e < study->entry_count && values.count < MOST_VALUES; e++) {
        const char *value = text_named(study->entries[e].swept, option);
        if (value)
            add_distinct(host, &values, value);
    }
    return values;
}

/* Numbers that rise at a steady enough pace get a true axis, and anything else even spacing. */
static double *place_values(const ew_host *host, text_list values, chart *plot) {
    const int64_t count = values.count;
    double *numbers = NEW(host, double, count), narrowest = INFINITY;
    bool numeric = count > 2;
    for (int64_t i = 0; i < count; i++) {
        char *end;
        numbers[i] = strtod(values.items[i], &end);
        numeric = numeric && !*end && isfinite(numbers[i]);
        narrowest = i ? fmin(narrowest, numbers[i] - numbers[i - 1]) : narrowest;
    }
    if (numeric && count > 6 && narrowest * 4 * count > numbers[count - 1] - numbers[0] &&
        narrowest > 0)
        return numbers;
    plot->x_names = values.items;
    plot->x_name_count = count;
    return even_steps(host, count, 0, 1);
}

/* The model with its other swept options: what one line of the chart holds fixed. */
static const char *line_title(const ew_host *host, const entry_results *entry, const char *option) {
    named_texts others = {0};
    FOR_EACH (named_text, other, entry->swept)
        if (strcmp(other->name, option) != 0)
            ADD(host, others, *other);
    return entry_title(host, entry->label, sweep_print(host, others));
}

static double *gaps(const ew_host *host, int64_t count) {
    return even_steps(host, count, NAN, 0);
}

/* The line with this title, which is added if there is room. */
static const trace *line_for(const ew_host *host, chart *plot, trace wanted) {
    for (int64_t t = 0; t < plot->trace_count; t++)
        if (strcmp(plot->traces[t].label, wanted.label) == 0)
            return &plot->traces[t];
    if (plot->trace_count == MOST_TRACES)
        return NULL;
    wanted.label = ew_format(host, "%s", wanted.label);
    wanted.y = gaps(host, wanted.count);
    wanted.low = gaps(host, wanted.count);
    wanted.high = gaps(host, wanted.count);
    chart_add(plot, wanted);
    return &plot->traces[plot->trace_count - 1];
}

static bool set_point(const trace *line, int64_t place, const metric_series *series) {
    if (!line)
        return false;
    ((double *)line->y)[place] = series->summary.mean;
    ((double *)line->low)[place] = series->summary.mean - series->summary.standard_error;
    ((double *)line->high)[place] = series->summary.mean + series->summary.standard_error;
    return true;
}

static void draw_sweep(const page *out, const study_results *study, const char *option,
                       metric_column column) {
    const ew_host *host = out->host;
    const text_list values = values_of(host, study, option);
    chart plot = {.x_label = option, .y_label = metric_title(column.metric)};
    trace line = {
        .mark = EW_MARK_LINKED_DOTS, .count = values.count, .x = place_values(host, values, &plot)};
    bool complete = true;
    for (const entry_results *entry = study->entries; entry < study->entries + study->entry_count;
         entry++) {
        const metric_series *series = plain_series(entry, column);
        const char *value = text_named(entry->swept, option);
        if (!series || !value)
            continue;
        const char **place = FIND(values, value);
        const ew_host *scratch = scope_open(host);
        line.label = line_title(scratch, entry, option);
        complete &= place && set_point(line_for(host, &plot, line), place - values.items, series);
        scope_close(scratch);
    }
    plot.title = ew_format(host, "%s (%s) by %s%s", column.metric, column.split, option,
                           complete ? "" : ": the first few variants");
    if (plot.trace_count > 0)
        chart_draw(out, &plot);
}

void write_sweeps(const page *out, const study_results *study) {
    text_list options = {0};
    for (int64_t e = 0; e < study->entry_count; e++)
        FOR_EACH (const named_text, option, study->entries[e].swept)
            add_distinct(out->host, &options, option->name);
    if (options.count == 0 || !*study->entries->label)
        return;
    say(out,
        "<h2>Sweeps</h2><p>Each line holds the model and its other options fixed.%s</p>"
        "<div class=\"grid\">\n",
        study->replicate_count > 1 ? " Whiskers reach one standard error to each side." : "");
    metric_column columns[MOST_METRICS];
    const int64_t count = choose_metrics(study, columns);
    for (int64_t o = 0; o < options.count && o < MOST_OPTIONS; o++)
        for (int64_t c = 0; c < count; c++)
            draw_sweep(out, study, options.items[o], columns[c]);
    say(out, "</div>\n");
}

static void draw_differences(const page *out, const study_results *study, paired_differences pairs,
                             metric_column column) {
    const ew_host *host = out->host;
    const bool of_options = pairs.items->option;
    marked_table table = {.title =
                              ew_format(host, "%s in %s (%s)", of_options ? "Change" : "Difference",
                                        column.metric, column.split),
                          .value_heading = "difference",
                          .range_heading = interval_heading(host, study),
                          .rest = of_options ? "differences.csv" : "comparisons.csv"};
    FOR_EACH (const paired_difference, pair, pairs) {
        if (pair->series != plain_series(pair->entry, column))
            continue;
        marked_row row = {.value = pair->difference.mean, .low = pair->low, .high = pair->high};
        if (table.count < MOST_MARKED_ROWS) {
            row.label = entry_title(host, pair->entry->label, pair->entry->variant);
            row.detail = ew_format(host, "against %s", baseline_title(host, pair));
            row.colour = row.low > 0 || row.high < 0 ? 0 : GREY;
        }
        marked_add(&table, row);
    }
    marked_draw(out, &table);
}

void write_differences(const page *out, const study_results *study) {
    if (study->differences.count == 0)
        return;
    say(out,
        "<h2>What each option changes</h2><p>Each variant against the one that differs only "
        "by having that option's first value, paired by replicate. %s</p>\n",
        study->replicate_count > 1
            ? "A grey interval includes zero, so the difference may be chance."
            : "One replicate gives no intervals, so any difference may be chance.");
    metric_column columns[MOST_METRICS];
    const int64_t count = choose_metrics(study, columns);
    for (int64_t c = 0; c < count; c++)
        draw_differences(out, study, study->differences, columns[c]);
}

void write_comparisons(const page *out, const study_results *study) {
    if (study->comparisons.count == 0 || study->replicate_count < 2)
        return;
    say(out,
        "<h2>Model against model</h2><p>Each against those listed before it, on the same data, "
        "paired by replicate. A grey interval includes zero, so the difference may be "
        "chance.</p>\n");
    metric_column columns[MOST_METRICS];
    const int64_t count = choose_metrics(study, columns);
    for (int64_t c = 0; c < count; c++)
        if (strcmp(columns[c].split, "out") == 0)
            draw_differences(out, study, study->comparisons, columns[c]);
}
