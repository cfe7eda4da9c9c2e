/* The models side by side: their ranking, what withholding gains them, and how they trained. */
#include "report/sections.h"

#include "analysis/figures.h"
#include "base/json.h"
#include "base/scope.h"
#include "report/chart.h"

#include <math.h>
#include <string.h>

enum { MOST_RANKED = 20, MOST_AVERAGED = 200, MOST_RECORDS = 4 };

static void write_cell(const page *out, estimate shown) {
    say(out, "<td class=\"number\">%s<br><small>%s</small></td>",
        estimate_text(out->host, shown.value, shown.high - shown.low),
        range_text(out->host, shown.low, shown.high));
}

static void write_checks(const page *out, const subject *topic, const entry_results *entry) {
    const estimate gain = held_out_estimate(topic, entry, "dr_gain", 1);
    const double p = held_out(entry, "calibration_p");
    say(out, "<tr><td>%s</td><td class=\"number\">%s</td>",
        entry_title(out->host, entry->label, entry->variant),
        number_text(out->host, held_out(entry, "dr_loss"), 5));
    write_cell(out, gain);
    write_cell(out, held_out_estimate(topic, entry, "calibration_slope", 1));
    say(out, "<td class=\"number\">%s</td>", p < 0.001 ? "< 0.001" : number_text(out->host, p, 2));
    write_cell(out, held_out_estimate(topic, entry, "qini", topic->unit));
    write_cell(out, held_out_estimate(topic, entry, "policy_gain", topic->unit));
    say(out, "</tr>\n");
}

static void rank_by_dr_loss(const page *out, const subject *topic) {
    static const char *const headings[] = {"doubly robust loss", "gain over one effect",
                                           "calibration slope",  "p",
                                           "Qini coefficient",   "gain from recommendations"};
    say(out,
        "<h2>The models, on held-out rows</h2><p>Most of the doubly robust loss is noise that all "
        "models share, so read the <b>gain over one effect</b> for everyone: above zero is better. "
        "A <b>calibration slope</b> of 1 means that predicted differences between people are the "
        "right size, and 0 that they are noise; a small p says that it is above 0. The last two "
        "columns are in %s. Each %s is in small print.</p><figure><table><thead><tr><th>model</th>",
        topic->binary ? "percentage points" : "the outcome's units",
        interval_heading(out->host, topic->study));
    for (int64_t h = 0; h < EW_COUNT(headings); h++)
        say(out, "<th class=\"number\">%s</th>", headings[h]);
    say(out, "</tr></thead><tbody>\n");
    for (int64_t e = 0; e < topic->entry_count && e < MOST_RANKED; e++)
        write_checks(out, topic, topic->entries[e]);
    say(out, "</tbody></table>");
    if (topic->entry_count > MOST_RANKED)
        say(out, "<small>And %ld more, in summary.csv.</small>",
            (long)(topic->entry_count - MOST_RANKED));
    say(out, "</figure>\n");
}

void write_ranking(const page *out, const subject *topic) {
    if (isfinite(held_out(topic->entries[0], "dr_loss"))) {
        rank_by_dr_loss(out, topic);
    } else if (topic->ranked_by.metric && !topic->truth) {
        marked_table table = {.title = "Factual error, where lower is better",
                              .value_heading = "RMSE",
                              .rest = "summary.csv"};
        for (const entry_results **entry = topic->entries;
             entry < topic->entries + topic->entry_count; entry++)
            marked_add(&table, (marked_row){(*entry)->label, (*entry)->variant,
                                            .value = held_out(*entry, "factual_rmse")});
        say(out, "<h2>The models, on held-out rows</h2>\n");
        marked_draw(out, &table);
    }
}

/* Moves the running means of a tree of figures towards its `count`th copy. A gap stays a gap. */
static void average_in(json_t *means, const json_t *next, int64_t count) {
    const char *key;
    size_t i;
    json_t *item;
    json_object_foreach (means, key, item)
        average_in(item, json_object_get(next, key), count);
    json_array_foreach (means, i, item) {
        const double mean = figure_value(item), value = figure_value(json_array_get(next, i));
        if (json_real_set(item, mean + (value - mean) / count) != 0)
            json_array_set_new(means, i, json_null());
    }
}

static ew_status mean_rejection(const ew_host *host, const study_results *study,
                                const entry_results *entry, json_t **means) {
    *means = NULL;
    for (int64_t r = 0, count = 0; r < study->replicate_count && count < MOST_AVERAGED; r++) {
        if (!entry->runs[r])
            continue;
        const ew_host *scratch = scope_open(host);
        json_t *run;
        EW_TRY(results_read_run(scratch, study, entry, r, &run));
        json_t *curves = json_object_get(json_object_get(run, "plots"), "rejection");
        if (++count == 1)
            *means = scope_keep(host, json_incref(curves));
        else
            average_in(*means, curves, count);
        scope_close(scratch);
    }
    return EW_OK;
}

static void draw_rejection(const page *out, const char *title, json_t *policies,
                           const char *metric) {
    chart plot = {.title = title, .x_label = "rows withheld (%)", .y_label = metric_title(metric)};
    const char *policy;
    json_t *curves;
    json_object_foreach (policies, policy, curves) {
        const json_t *rejected = json_object_get(curves, "rejected");
        const json_t *errors = json_object_get(curves, metric);
        if (json_array_size(errors) == json_array_size(rejected))
            chart_add(&plot, (trace){policy, LINKED_DOTS, (int64_t)json_array_size(errors),
                                     scaled_figures(out->host, rejected, 100),
                                     .y = scaled_figures(out->host, errors, 1)});
    }
    if (plot.trace_count > 0)
        chart_draw(out, &plot);
}

ew_status write_rejection(const page *out, const subject *topic) {
    static const char *const metrics[] = {"sqrt_pehe", "recommendation_error", "dr_loss",
                                          "factual_rmse"};
    const int64_t replicates = topic->study->replicate_count;
    if (json_object_size(json_object_get(topic->featured->plots, "rejection")) == 0)
        return EW_OK;
    say(out, "<h2>Withholding</h2><p>Each policy withholds the recommendations that it trusts "
             "least. With a good one, the error falls as more are withheld.");
    if (!topic->truth && topic->aipw)
        say(out, " The doubly robust loss also falls when noisy rows go, so it is a rough guide.");
    if (replicates > 1)
        say(out, " The curves are means over %s replicates.",
            replicates > MOST_AVERAGED ? scope_format(out->host, "the first %d", MOST_AVERAGED)
                                       : "the");
    say(out, "</p><div class=\"grid\">\n");
    for (int64_t m = 0; m < topic->featured_count; m++) {
        json_t *policies;
        if (m > 0 && !effects_differ(&topic->featured[m]) && !topic->truth)
            continue;
        EW_TRY(mean_rejection(out->host, topic->study, topic->featured[m].entry, &policies));
        for (int64_t k = 0; k < EW_COUNT(metrics); k++)
            draw_rejection(out, topic->featured[m].title, policies, metrics[k]);
    }
    say(out, "</div>\n");
    return EW_OK;
}

static void draw_bars(const page *out, const featured_model *model) {
    const char *series, *label;
    json_t *values, *value;
    int64_t drawn = 0;
    json_object_foreach (json_object_get(model->run, "bars"), series, values) {
        marked_table table = {.title = scope_format(out->host, "%s: %s", model->title, series),
                              .value_heading = "",
                              .rest = "run.json"};
        json_object_foreach (values, label, value)
            marked_add(&table, (marked_row){.label = label, .value = figure_value(value)});
        if (drawn++ < MOST_RECORDS)
            marked_draw(out, &table);
    }
}

/* Losses share a chart, to show overfitting. Any other series has units of its own. */
static void draw_curves(const page *out, const featured_model *model) {
    const ew_host *host = out->host;
    chart losses = {.title = scope_format(host, "%s: training", model->title),
                    .x_label = "epoch or round",
                    .y_label = "loss"};
    const char *series;
    json_t *curve;
    int64_t drawn = 0;
    json_object_foreach (json_object_get(model->run, "curves"), series, curve) {
        const json_t *values = json_object_get(curve, "values");
        const int64_t count = (int64_t)json_array_size(values);
        const trace line = {series, count > 1 ? LINE : DOTS, count,
                            even_steps(host, count, 1, json_number_at(curve, "stride")),
                            .y = scaled_figures(host, values, 1)};
        if (strstr(series, "loss"))
            chart_add(&losses, line);
        else if (drawn++ < MOST_RECORDS)
            chart_draw(out,
                       &(chart){losses.title, "step", series, .trace_count = 1, .traces = {line}});
    }
    if (losses.trace_count > 0)
        chart_draw(out, &losses);
}

void write_training(const page *out, const subject *topic) {
    size_t records = 0;
    for (int64_t m = 0; m < topic->featured_count; m++)
        records += json_object_size(json_object_get(topic->featured[m].run, "bars")) +
                   json_object_size(json_object_get(topic->featured[m].run, "curves"));
    if (records == 0)
        return;
    say(out,
        "<h2>Inside the models</h2><p>What each model recorded as it was fitted%s.</p>"
        "<div class=\"grid\">\n",
        topic->study->replicate_count > 1 ? ", in its first replicate" : "");
    for (int64_t m = 0; m < topic->featured_count; m++) {
        draw_bars(out, &topic->featured[m]);
        draw_curves(out, &topic->featured[m]);
    }
    say(out, "</div>\n");
}
