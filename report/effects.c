/* Plots of the effects, and of the overlap that they rest on. */
#include "report/sections.h"

#include "analysis/figures.h"
#include "base/json.h"
#include "base/scope.h"
#include "report/chart.h"

#include <math.h>
#include <string.h>

static void add_estimate(marked_table *table, const char *label, const char *detail, estimate shown,
                         int colour) {
    marked_add(table, (marked_row){label, detail, shown.value, shown.low, shown.high, colour});
}

static const char *contrast_title(const ew_host *host, const subject *topic, int64_t effect) {
    return scope_format(host, "%s against %s",
                        topic->bundle ? "Each row's bundle" : arm_title(host, topic, effect + 1),
                        arm_title(host, topic, 0));
}

void write_average_effects(const page *out, const subject *topic) {
    for (int64_t k = 0; k < effect_count(topic) && k < MOST_PLOTTED_EFFECTS; k++) {
        marked_table table = {.title = scope_format(out->host, "Average %s: %s",
                                                    effect_label(out->host, topic),
                                                    contrast_title(out->host, topic, k)),
                              .value_heading = "estimate",
                              .range_heading = interval_heading(out->host, topic->study)};
        const json_t *robust = find_effect(topic->entries[0], "aipw", k);
        if (robust) {
            add_estimate(&table, "Doubly robust", "AIPW", effect_estimate(topic, robust), 0);
            add_estimate(&table, "Difference in means", "not adjusted",
                         effect_estimate(topic, json_object_get(robust, "difference_in_means")),
                         GREY);
        }
        for (int64_t m = 0; m < topic->featured_count; m++)
            add_estimate(&table, topic->featured[m].title, "model",
                         effect_estimate(topic, find_effect(topic->featured[m].entry, "model", k)),
                         2);
        marked_draw(out, &table);
    }
}

/* One effect for everyone makes a dull plot, so this is the best model that has more to show. */
static const featured_model *best_varying(const subject *topic) {
    for (int64_t m = 0; m < topic->featured_count; m++)
        if (effects_differ(&topic->featured[m]))
            return &topic->featured[m];
    return NULL;
}

static void draw_sorted_effects(const page *out, const subject *topic, const json_t *plot,
                                int64_t effect) {
    const ew_host *host = out->host;
    const int64_t count = (int64_t)json_array_size(json_object_get(plot, "effect"));
    const json_t *low = json_object_get(plot, "low"), *high = json_object_get(plot, "high");
    const bool ranged =
        (int64_t)json_array_size(low) == count && (int64_t)json_array_size(high) == count;
    chart sorted = {.title = contrast_title(host, topic, effect),
                    .x_label = "rows, from the lowest estimate to the highest (%)",
                    .y_label = effect_label(host, topic),
                    .shows_zero = true};
    chart_add(&sorted,
              (trace){.label = ranged ? scope_format(host, "one row, with its %s",
                                                     interval_heading(host, topic->study))
                                      : "one row",
                      .mark = DOTS,
                      .count = count,
                      .x = even_steps(host, count, 50.0 / count, 100.0 / count),
                      .y = scaled_figures(host, json_object_get(plot, "effect"), topic->unit),
                      .low = ranged ? scaled_figures(host, low, topic->unit) : NULL,
                      .high = ranged ? scaled_figures(host, high, topic->unit) : NULL});
    const double average =
        effect_estimate(topic, find_effect(topic->entries[0], "aipw", effect)).value;
    if (isfinite(average))
        chart_add(&sorted, (trace){"AIPW average", REFERENCE_LINE, 2, even_steps(host, 2, 0, 100),
                                   .y = even_steps(host, 2, average, 0)});
    chart_draw(out, &sorted);
}

static void draw_qini(const page *out, const subject *topic, int64_t effect) {
    const ew_host *host = out->host;
    chart gains = {
        .title = scope_format(host, "Qini curve for %s", arm_title(host, topic, effect + 1)),
        .x_label = "rows treated, the most promising first (%)",
        .y_label = topic->binary ? "gain a person, in percentage points" : "gain a person",
        .shows_zero = true};
    double treating_all = NAN;
    for (int64_t m = 0; m < topic->featured_count; m++) {
        const featured_model *model = &topic->featured[m];
        const json_t *curve = json_array_get(json_object_get(model->plots, "qini"), effect);
        const int64_t count = (int64_t)json_array_size(curve);
        if (count < 2 || !effects_differ(model))
            continue;
        const double *gain = scaled_figures(host, curve, topic->unit);
        chart_add(&gains, (trace){model->title, LINE, count,
                                  even_steps(host, count, 0, 100.0 / (count - 1)), .y = gain});
        treating_all = gain[count - 1];
    }
    if (gains.trace_count == 0)
        return;
    chart_add(&gains, (trace){"in random order", REFERENCE_LINE, 2, even_steps(host, 2, 0, 100),
                              .y = even_steps(host, 2, 0, treating_all)});
    chart_draw(out, &gains);
}

void write_individual_effects(const page *out, const subject *topic) {
    const featured_model *model = best_varying(topic);
    if (!model)
        return;
    say(out,
        "<h2>Effects for individuals</h2><p>The estimates of <code>%s</code> for a spread of the "
        "%s "
        "rows. Where an interval crosses zero, the model cannot tell help from harm.",
        model->title, strcmp(json_text_at(model->plots, "split"), "out") ? "training" : "held-out");
    if (json_object_get(model->plots, "qini"))
        say(out, " A Qini curve well above its dashed line means that the model finds the people "
                 "who gain most.");
    say(out, "</p><div class=\"grid\">\n");
    size_t k;
    const json_t *plot;
    json_array_foreach (json_object_get(model->plots, "effects"), k, plot) {
        draw_sorted_effects(out, topic, plot, (int64_t)k);
        draw_qini(out, topic, (int64_t)k);
    }
    say(out, "</div>\n");
}

static void add_subgroups(const ew_host *host, const subject *topic, const json_t *driver,
                          int64_t effect, int colour, marked_table *table) {
    size_t i;
    const json_t *group;
    json_array_foreach (json_object_get(driver, "subgroups"), i, group) {
        const json_t *own = json_array_get(json_object_get(group, "effects"), effect);
        add_estimate(
            table,
            scope_format(host, "%s: %s", json_text_at(driver, "column"),
                         json_text_at(group, "label")),
            scope_format(host, "(%s rows; the model says %s)",
                         number_text(host, json_number_at(group, "rows"), 1),
                         number_text(host, topic->unit * json_number_at(own, "predicted"), 3)),
            estimate_around(topic->study, topic->unit * figure_value(json_object_get(own, "aipw")),
                            topic->unit * figure_value(json_object_get(own, "standard_error"))),
            colour);
    }
}

void write_drivers(const page *out, const subject *topic) {
    const featured_model *model = best_varying(topic);
    const json_t *drivers = model ? json_object_get(model->plots, "drivers") : NULL, *driver;
    if (!model || json_array_size(drivers) == 0)
        return;
    say(out,
        "<h2>What drives the effect</h2><p>How much the effects of <code>%s</code> change when one "
        "column is swapped for another row's. This describes the model, which may be following "
        "noise. It does not say that changing the column would change the effect.</p>\n",
        model->title);
    marked_table shares = {.title = "Each column's part in the variation", .value_heading = "%"};
    size_t i;
    json_array_foreach (drivers, i, driver)
        marked_add(&shares, (marked_row){.label = json_text_at(driver, "column"),
                                         .value = 100 * json_number_at(driver, "share")});
    marked_draw(out, &shares);

    for (int64_t k = 0; k < effect_count(topic) && k < MOST_PLOTTED_EFFECTS; k++) {
        marked_table groups = {.title = scope_format(out->host,
                                                     "A check on held-out rows, by subgroup: %s",
                                                     contrast_title(out->host, topic, k)),
                               .value_heading = topic->binary ? "AIPW, in points" : "AIPW",
                               .range_heading = interval_heading(out->host, topic->study)};
        json_array_foreach (drivers, i, driver)
            add_subgroups(out->host, topic, driver, k, (int)i, &groups);
        marked_draw(out, &groups);
    }
}

/* Each group's columns add up to 100%, so that a small arm shows as well as a large one. */
static trace histogram_trace(const ew_host *host, const char *label, const json_t *counts) {
    const int64_t bins = (int64_t)json_array_size(counts);
    double total = 0;
    for (int64_t bin = 0; bin < bins; bin++)
        total += json_number_value(json_array_get(counts, bin));
    return (trace){label, COLUMNS, bins > 1 ? bins : 0,
                   even_steps(host, bins, 0.5 / bins, 1.0 / bins),
                   .y = scaled_figures(host, counts, 100 / total)};
}

static void tabulate_arms(const page *out, const subject *topic) {
    say(out, "<figure><figcaption>The arms</figcaption><table><thead><tr><th>arm</th>"
             "<th class=\"number\">rows</th><th class=\"number\">effective rows</th>"
             "<th class=\"number\">clipped</th><th class=\"number\">mean outcome</th></tr></thead>"
             "<tbody>\n");
    const json_t *arms = json_object_get(topic->aipw, "arms");
    for (size_t i = 0; i < json_array_size(arms) && i < MOST_MARKED_ROWS; i++) {
        const json_t *arm = json_array_get(arms, i);
        say(out, "<tr><td>%.80s <small>%s</small></td>", arm_title(out->host, topic, (int64_t)i),
            i ? "" : "control");
        static const char *const counts[] = {"rows", "effective_rows", "clipped"};
        for (int64_t c = 0; c < EW_COUNT(counts); c++)
            say(out, "<td class=\"number\">%ld</td>", lround(json_number_at(arm, counts[c])));
        say(out, "<td class=\"number\">%g</td></tr>\n", json_number_at(arm, "observed_mean"));
    }
    say(out,
        "</tbody></table><p><small>AIPW weights each row by one over its propensity. Uneven "
        "weights leave an arm worth fewer effective rows. In all, %ld propensities were so small "
        "that they were clipped.</small></p></figure>\n",
        (long)json_number_at(topic->aipw, "clipped"));
}

void write_overlap(const page *out, const subject *topic) {
    if (!topic->aipw)
        return;
    say(out, "<h2>Overlap</h2><p>A row's propensity is its chance of an arm, given its covariates. "
             "Effects can be learned where both colours are found. Where one stands alone, they "
             "are guessed.</p><div class=\"grid\">\n");
    const json_t *histograms =
        json_object_get(json_object_get(topic->aipw, "overlap"), "histograms");
    const json_t *counts;
    size_t i;
    json_array_foreach (histograms, i, counts) {
        const bool two_arms = effect_count(topic) == 1;
        const char *arm = arm_title(out->host, topic, (int64_t)i + two_arms);
        chart plot = {.title = scope_format(out->host, "Propensity for %s", arm),
                      .x_label = "propensity",
                      .y_label = "% of each group's rows",
                      .shows_zero = true};
        chart_add(&plot, histogram_trace(out->host, arm, json_object_get(counts, "own")));
        chart_add(&plot, histogram_trace(out->host,
                                         two_arms ? arm_title(out->host, topic, 0) : "other arms",
                                         json_object_get(counts, "others")));
        chart_draw(out, &plot);
    }
    tabulate_arms(out, topic);
    say(out, "</div>\n");
}
