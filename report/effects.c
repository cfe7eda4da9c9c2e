/* The average effects, from the main estimator and the models side by side. */
#include "report/sections.h"

#include "base/scope.h"
#include "report/chart.h"
#include "report/marked.h"
#include "report/plots.h"

static void add_estimate(marked_table *table, const char *label, const char *detail, estimate shown,
                         int colour) {
    marked_add(table, (marked_row){label, detail, shown.value, shown.low, shown.high, colour});
}

static void add_main(const subject *topic, const char *quantity, int64_t arm, int colour,
                     marked_table *table) {
    const ew_estimate *own = find_estimate(topic, topic->main, quantity, arm);
    if (own && *own->method)
        add_estimate(table, own->method, NULL, scaled_estimate(topic, own), colour);
    else if (own)
        add_estimate(table, topic->main->label, quantity, scaled_estimate(topic, own), colour);
}

static const char *contrast_title(const ew_host *host, const subject *topic, int64_t arm) {
    return ew_format(host, "%s against %s",
                     topic->bundle ? "Each row's bundle" : arm_title(host, topic, arm),
                     arm_title(host, topic, 0));
}

void write_average_effects(const page *out, const subject *topic) {
    if (leading_list(topic) && !topic->has_models)
        return;
    for (int64_t arm = 1; arm <= effect_count(topic) && arm <= MOST_PLOTTED_EFFECTS; arm++) {
        marked_table table = {
            .title =
                ew_format(out->host, "%s %s: %s",
                          topic->blocking ? "Unreliable estimates of the average" : "Average",
                          effect_label(out->host, topic), contrast_title(out->host, topic, arm)),
            .value_heading = "estimate",
            .range_heading = interval_heading(out->host, topic->study)};
        add_main(topic,
                 find_estimate(topic, topic->main, WITHHELD "effect", arm) ? WITHHELD "effect"
                                                                           : "effect",
                 arm, topic->blocking ? GREY : 0, &table);
        add_main(topic, "difference_in_means", arm, GREY, &table);
        for (int64_t m = 0;
             topic->has_models && !judges_are_silent(topic) && m < topic->featured_count; m++)
            add_estimate(&table, topic->featured[m].title, "model",
                         model_effect(topic, topic->featured[m].entry, arm),
                         topic->blocking ? GREY : 2);
        marked_draw(out, &table);
    }
}
