/* Where the data come with ground truth, the scores are the answer. */
#include "report/sections.h"

#include "base/scope.h"
#include "report/chart.h"
#include "report/marked.h"

#include <math.h>
#include <string.h>

enum { MOST_SCORED = 120, MOST_BARS = 12 };

static const char *split_title(const char *split) {
    return strcmp(split, "out") == 0 ? "held-out rows" : "training rows";
}

static void state_winner(const page *out, const subject *topic) {
    const metric_series *best = plain_series(topic->entries[0], topic->ranked_by);
    const metric_series *next =
        topic->entry_count > 1 ? plain_series(topic->entries[1], topic->ranked_by) : NULL;
    if (!best)
        return;
    say(out, "<p class=\"lead\"><code>%s</code> has %s %s on %s: <b>%g</b>", topic->featured->title,
        next ? "the lowest" : "this", metric_title(best->metric), split_title(best->split),
        best->summary.mean);
    if (next)
        say(out, ", against %g for <code>%s</code>", next->summary.mean,
            entry_title(out->host, topic->entries[1]->label, topic->entries[1]->variant));
    say(out, ".");
    const metric_series *least =
        plain_series(topic->entries[0], (metric_column){"rmse_floor", best->split});
    if (least && strcmp(best->metric, "rmse") == 0)
        say(out, " <span class=\"soft\">Knowing how the data were made would give %g.</span>",
            least->summary.mean);
    say(out, "</p>\n");
}

typedef struct {
    const char *data_hash, *label;
    double error;
} winner;

static void state_frequent_winner(const page *out, const subject *topic, int64_t subject_count) {
    const study_results *study = topic->study;
    LIST_OF(winner) winners = {0};
    for (const entry_results *entry = study->entries; entry < study->entries + study->entry_count;
         entry++) {
        const metric_series *series = plain_series(entry, topic->ranked_by);
        if (!series)
            continue;
        const winner rival = {entry->first->data_hash, entry->label, series->summary.mean};
        winner *best = FIND(winners, rival.data_hash);
        if (!best)
            ADD(out->host, winners, (winner){rival.data_hash, rival.label, rival.error});
        else if (rival.error < best->error)
            *best = rival;
    }
    named_numbers wins = {0};
    named_number leader = {0};
    FOR_EACH (const winner, best, winners) {
        named_number *own = FIND(wins, best->label);
        own = own ? own : ADD(out->host, wins, (named_number){best->label, 0});
        leader = ++own->value > leader.value ? *own : leader;
    }
    if (leader.name)
        say(out,
            "<p class=\"lead\"><code>%s</code> has the lowest %s on %s for <b>%ld of %ld</b> "
            "variants of the data.</p>\n",
            leader.name, metric_title(topic->ranked_by.metric), split_title(topic->ranked_by.split),
            (long)leader.value, (long)subject_count);
}

static void write_score(const page *out, const metric_series *series) {
    const double error = series ? series->summary.standard_error : NAN;
    say(out, "<td class=\"number\">%g", series ? series->summary.mean : NAN);
    if (isfinite(error))
        say(out, "<br><small>\u00B1 %s</small>", number_text(out->host, error, 2));
    say(out, "</td>");
}

static void tabulate(const page *out, const study_results *study, const entry_results **entries,
                     int64_t count) {
    metric_column columns[MOST_COLUMNS];
    const int64_t width = headline_columns(study, MOST_COLUMNS, columns);
    say(out, "<figure><table class=\"scores\"><thead><tr><th>model</th>");
    for (int64_t c = 0; c < width; c++)
        say(out, "<th class=\"number\">%s<br>%s</th>", columns[c].metric, columns[c].split);
    say(out, "</tr></thead><tbody>\n");
    for (int64_t e = 0; e < count && e < MOST_SCORED; e++) {
        say(out, "<tr><td>%s<br><small>%s</small></td>", entries[e]->label, entries[e]->variant);
        for (int64_t c = 0; c < width; c++)
            write_score(out, plain_series(entries[e], columns[c]));
        say(out, "</tr>\n");
    }
    say(out, "</tbody></table><p><small><code>within</code> is the training rows, and "
             "<code>out</code> the held-out ones.");
    for (int64_t c = 0; c < width; c++)
        if (c == 0 || strcmp(columns[c].metric, columns[c - 1].metric) != 0)
            say(out, " <code>%s</code>: %s.", columns[c].metric, metric_title(columns[c].metric));
    if (study->replicate_count > 1)
        say(out, " Figures are means over replicates, \u00B1 their standard errors.");
    if (count > MOST_SCORED)
        say(out, " And %ld more rows, in summary.csv.", (long)(count - MOST_SCORED));
    say(out, "</small></p></figure>\n");
}

static void draw_errors(const page *out, const subject *topic, const char *split) {
    const char *metric = topic->bundle ? "rmse" : "sqrt_pehe";
    marked_table table = {.title = ew_format(out->host, "Error on %s", split_title(split)),
                          .value_heading = metric};
    for (int64_t e = 0; e < topic->entry_count && e < MOST_BARS; e++) {
        const entry_results *entry = topic->entries[e];
        const metric_series *series = plain_series(entry, (metric_column){metric, split});
        if (series)
            marked_add(&table,
                       (marked_row){entry->label, entry->variant, .value = series->summary.mean});
    }
    const metric_series *least =
        plain_series(topic->entries[0], (metric_column){"rmse_floor", split});
    if (least && topic->bundle)
        marked_add(&table,
                   (marked_row){"best possible", .value = least->summary.mean, .colour = GREY});
    marked_draw(out, &table);
}

void write_scores(const page *out, const subject *topic, int64_t subject_count) {
    const study_results *study = topic->study;
    say(out, "<section class=\"card\"><h3>The scores</h3>\n");
    if (subject_count == 1)
        state_winner(out, topic);
    else
        state_frequent_winner(out, topic, subject_count);
    say(out, "<p class=\"soft\">These data come with ground truth, which no model saw, so every "
             "estimate is scored against the true answer.</p></section>\n");
    if (subject_count == 1) {
        say(out, "<div class=\"grid\">\n");
        draw_errors(out, topic, "within");
        draw_errors(out, topic, "out");
        say(out, "</div>\n");
        tabulate(out, study, topic->entries, topic->entry_count);
        return;
    }
    /* Errors on different data do not rank, so the pipeline's order stands. */
    const entry_results **entries = NEW(out->host, const entry_results *, study->entry_count);
    for (int64_t e = 0; e < study->entry_count; e++)
        entries[e] = &study->entries[e];
    tabulate(out, study, entries, study->entry_count);
}
