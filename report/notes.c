/* What the runs said, and which of them failed. */
#include "report/sections.h"

#include "base/scope.h"

#include <string.h>

enum { MOST_WARNINGS = 12, MOST_NOTES = 30, MOST_FAILURES = 20 };

/* Replicates repeat a message with other counts, so messages are told apart without their numbers.
 * Digits within a quoted name still count. */
static const char *gist_of(const ew_host *host, const char *text) {
    char *gist = ew_format(host, "%s", text), *end = gist;
    bool quoted = false;
    for (const char *c = text; *c; c++) {
        quoted ^= *c == '\'';
        if (quoted || !strchr("0123456789", *c))
            *end++ = *c;
    }
    *end = 0;
    return gist;
}

static void add_message(const ew_host *host, named_texts *found, const char *text) {
    const char *gist = gist_of(host, text);
    if (FIND(*found, gist))
        host->release(host, gist);
    else
        ADD(host, *found, (named_text){gist, text});
}

bool is_open_question(const note *said) {
    return strncmp(said->text, OPEN_QUESTION, strlen(OPEN_QUESTION)) == 0;
}

/* The distinct messages of a level, by their gists, in the order that they came. */
static named_texts collect(const ew_host *host, const study_results *study, uint32_t level) {
    named_texts found = {0};
    for (int64_t e = 0; e < study->entry_count; e++)
        for (int64_t r = 0; r < study->replicate_count; r++)
            if (study->entries[e].runs[r])
                FOR_EACH (const note, said, study->entries[e].runs[r]->said.notes)
                    if (said->level == level && !is_open_question(said))
                        add_message(host, &found, said->text);
    return found;
}

/* `shown` gets the gist of each, without its full stop, as a warning in the log would have it. */
static void write_blocking(const page *out, answer_list answers, text_list *shown) {
    FOR_EACH (const answer, given, answers)
        FOR_EACH (const ew_finding, found, given->findings) {
            if (found->gravity != EW_FINDING_GRAVE)
                continue;
            const char *gist = gist_of(out->host, found->text);
            const int length = (int)strlen(gist);
            gist = ew_format(out->host, "%.*s", length - (length && gist[length - 1] == '.'), gist);
            if (add_distinct(out->host, shown, gist) && shown->count <= MOST_WARNINGS)
                say(out,
                    "<p class=\"warning grave\" role=\"alert\"><b>Warning: %s</b> %.1000s</p>\n",
                    mid_sentence(out->host, found->headline), found->text);
        }
}

static bool repeats_any(const char *gist, text_list shown) {
    for (int64_t i = 0; i < shown.count; i++)
        if (*shown.items[i] && strstr(gist, shown.items[i]))
            return true;
    return false;
}

/* Blocking findings undermine the answer, so they go first. */
void write_warnings(const page *out, const study_results *study, const subject *subjects,
                    int64_t subject_count) {
    text_list blocking = {0};
    for (int64_t s = 0; s < subject_count && s < MOST_SUBJECTS; s++)
        write_blocking(out, subjects[s].featured->run.answers, &blocking);
    FOR_EACH (const population_answers, other, study->population)
        write_blocking(out, other->answers, &blocking);
    int64_t count = blocking.count;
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
    const named_texts warnings = collect(out->host, study, EW_LOG_WARNING);
    FOR_EACH (const named_text, warning, warnings)
        if (!repeats_any(warning->name, blocking) && count++ < MOST_WARNINGS)
            say(out, "<p class=\"warning\"><b>Warning:</b> %.1000s</p>\n", warning->text);
    count_the_rest(out, count - MOST_WARNINGS, "each run's run.json");
}

void write_notes(const page *out, const study_results *study) {
    const named_texts notes = collect(out->host, study, EW_LOG_NOTE);
    if (notes.count == 0)
        return;
    say(out, "<h2>Notes on the data%s</h2><ul>\n", *study->entries->label ? " and the models" : "");
    for (int64_t i = 0; i < notes.count && i < MOST_NOTES; i++)
        say(out, "<li>%.1000s</li>\n", notes.items[i].text);
    say(out, "</ul>\n");
    count_the_rest(out, notes.count - MOST_NOTES, "each run's run.json");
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
