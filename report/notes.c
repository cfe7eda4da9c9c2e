/* What the runs said, and which of them failed. */
#include "report/sections.h"

#include "analysis/overlap.h"
#include "base/json.h"
#include "base/scope.h"

#include <string.h>

enum { MOST_WARNINGS = 12, MOST_NOTES = 30, MOST_FAILURES = 20 };

/* Replicates repeat a message with other counts, so messages are told apart without their numbers.
 * Digits within a quoted name still count. */
static const char *gist_of(const ew_host *host, const char *text) {
    char *gist = scope_format(host, "%s", text), *end = gist;
    bool quoted = false;
    for (const char *c = text; *c; c++) {
        quoted ^= *c == '\'';
        if (quoted || !strchr("0123456789", *c))
            *end++ = *c;
    }
    *end = 0;
    return gist;
}

static void collect_run(const ew_host *host, const json_t *run, const char *level, json_t *found) {
    size_t i;
    const json_t *note;
    json_array_foreach (json_object_get(run, "notes"), i, note) {
        const char *gist = gist_of(host, json_text_at(note, "text"));
        if (strcmp(json_text_at(note, "level"), level) == 0 && !json_object_get(found, gist))
            json_object_set(found, gist, json_object_get(note, "text"));
        host->release(host, gist);
    }
}

/* An object whose values are the distinct messages of a level, in the order that they came. */
static json_t *collect(const ew_host *host, const study_results *study, const char *level) {
    json_t *found = scope_keep(host, json_object());
    for (int64_t e = 0; e < study->entry_count; e++)
        for (int64_t r = 0; r < study->replicate_count; r++)
            collect_run(host, study->entries[e].runs[r], level, found);
    return found;
}

static void count_the_rest(const page *out, int64_t rest, const char *place) {
    if (rest > 0)
        say(out, "<p class=\"soft\">And %ld more, in %s.</p>\n", (long)rest, place);
}

/* Poor overlap undermines every answer, so it goes first. */
void write_warnings(const page *out, const study_results *study) {
    json_t *warnings = collect(out->host, study, "warning"), *text;
    const size_t prefix = strlen(POOR_OVERLAP);
    const char *gist;
    int64_t count = 0;
    json_object_foreach (warnings, gist, text)
        if (strncmp(gist, POOR_OVERLAP, prefix) == 0 && count++ < MOST_WARNINGS)
            say(out,
                "<p class=\"warning grave\" role=\"alert\"><b>Warning: poor overlap.</b> "
                "%.1000s.</p>\n",
                json_string_value(text) + prefix);
    if (study->failed > 0)
        say(out,
            "<p class=\"warning\"><b>Warning:</b> %ld of the runs <a "
            "href=\"#failures\">failed</a>, "
            "and the results leave them out.</p>\n",
            (long)study->failed);
    if (study->missing > 0)
        say(out,
            "<p class=\"warning\"><b>Warning:</b> the study is unfinished, with %ld of its runs "
            "still to do.</p>\n",
            (long)study->missing);
    json_object_foreach (warnings, gist, text)
        if (strncmp(gist, POOR_OVERLAP, prefix) != 0 && count++ < MOST_WARNINGS)
            say(out, "<p class=\"warning\"><b>Warning:</b> %.1000s</p>\n", json_string_value(text));
    count_the_rest(out, count - MOST_WARNINGS, "each run's run.json");
}

void write_notes(const page *out, const study_results *study) {
    json_t *notes = collect(out->host, study, "note"), *text;
    if (json_object_size(notes) == 0)
        return;
    const char *gist;
    int64_t count = 0;
    say(out, "<h2>Notes on the data and the models</h2><ul>\n");
    json_object_foreach (notes, gist, text)
        if (count++ < MOST_NOTES)
            say(out, "<li>%.1000s</li>\n", json_string_value(text));
    say(out, "</ul>\n");
    count_the_rest(out, count - MOST_NOTES, "each run's run.json");
}

void write_failures(const page *out, const study_results *study) {
    if (study->failed == 0)
        return;
    say(out, "<h2 id=\"failures\">Failed runs</h2><p>Run the same command to try them again.</p>"
             "<ul>\n");
    int64_t shown = 0;
    for (const entry_results *entry = study->entries; entry < study->entries + study->entry_count;
         entry++)
        for (int64_t r = 0; r < study->replicate_count; r++)
            if (entry->failures[r] && shown++ < MOST_FAILURES)
                say(out, "<li><code>%s</code>, replicate %ld: %.1000s</li>\n",
                    entry_title(out->host, entry->label, entry->variant),
                    (long)study->replicates[r], entry->failures[r]);
    say(out, "</ul>\n");
    count_the_rest(out, shown - MOST_FAILURES, "failures.csv");
}
