/* Which of a folder's models a user means. */
#include "study/results.h"

#include "base/scope.h"

#include <elsewise/sdk/memory.h>
#include <stdlib.h>
#include <string.h>

/* Switches are saved as true or false, however the pipeline spelt them, and numbers in one way. */
static bool same_value(const char *typed, const char *saved) {
    char *typed_end, *saved_end;
    const double typed_number = strtod(typed, &typed_end), saved_number = strtod(saved, &saved_end);
    if (*typed && *saved && !*typed_end && !*saved_end)
        return typed_number == saved_number;
    return strcmp(typed, saved) == 0 ||
           (strcmp(saved, "true") == 0 && ew_is_one_of(typed, "true|on|yes|1")) ||
           (strcmp(saved, "false") == 0 && ew_is_one_of(typed, "false|off|no|0"));
}

/* `typed` is "option=value;...", in any order. This cuts `list`, which is a copy of it. */
static bool is_variant(const char *typed, char *list, const entry_results *entry) {
    char *rest;
    int64_t count = 0;
    for (char *pair = strtok_r(list, ";", &rest); pair;
         pair = strtok_r(NULL, ";", &rest), count++) {
        const char *option = strsep(&pair, "="), *saved = text_named(entry->swept, option);
        if (!pair || !saved || !same_value(pair, saved))
            return strcmp(typed, entry->variant) == 0;
    }
    return count == entry->swept.count;
}

static const char *list_titles(const ew_host *host, const study_results *results) {
    const char *titles[20];
    int64_t count = 0;
    for (; count < results->entry_count && count < EW_COUNT(titles); count++) {
        const entry_results *entry = &results->entries[count];
        if (!(titles[count] = entry_title(host, entry->label, entry->variant)))
            return NULL;
    }
    return ew_join(host, titles, count, ", ");
}

ew_status choose_entry(const ew_host *host, const study_results *results, const char *model,
                       const char *variant, const entry_results **chosen) {
    study_results matching = *results;
    matching.entries = NEED(NEW(host, entry_results, results->entry_count));
    matching.entry_count = 0;
    bool named = false;
    for (int64_t e = 0; e < results->entry_count; e++) {
        const entry_results *entry = &results->entries[e];
        const char *title = NEED(entry_title(host, entry->label, entry->variant));
        const bool matches =
            (!model || strcmp(model, entry->label) == 0 || strcmp(model, title) == 0) &&
            (!variant || is_variant(variant, NEED(ew_format(host, "%s", variant)), entry));
        named |= matches;
        if (matches && entry->finished)
            matching.entries[matching.entry_count++] = *entry;
    }
    if (!named)
        return EW_REFUSE(host, "%s has no model '%s'; it has: %s", results->out,
                         NEED(entry_title(host, model ? model : "", variant ? variant : "")),
                         NEED(list_titles(host, results)));
    if (matching.entry_count == 0)
        return EW_REFUSE(host,
                         "%s has no finished run of that model; see failures.csv, and run the "
                         "pipeline again",
                         results->out);
    *chosen = matching.entry_count == 1 ? matching.entries : best_entry(&matching);
    if (!*chosen)
        return EW_REFUSE(
            host, "%s has %s; name one, as with --model and --variant, among: %s", results->out,
            entries_share_data(&matching) ? "no held-out rows to rank its models by"
                                          : "models of different data, which cannot be ranked",
            NEED(list_titles(host, &matching)));
    if (matching.entry_count > 1)
        ew_log(host, EW_LOG_NOTE, "using %s, the best by held-out %s",
               NEED(entry_title(host, (*chosen)->label, (*chosen)->variant)),
               ranking_metric(&matching));
    return EW_OK;
}
