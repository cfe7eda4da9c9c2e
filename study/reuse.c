#include "study/reuse.h"

#include "base/digest.h"
#include "base/files.h"
#include "base/json.h"
#include "study/program.h"

enum { MOST_EXPLAINED = 10 };

static bool same_option(const run_record *before, const char *key, const ew_component *now) {
    return json_equal(json_object_get(before->options, key), now->json);
}

static const char *why_refitted(const ew_host *host, const study_entry *entry, const manifest *plan,
                                const run_record *before) {
    if (strcmp(before->elsewise, ELSEWISE_VERSION) != 0)
        return "the earlier fit is from another version of Elsewise";
    if (before->study_seed != plan->seed)
        return "the seed has changed";
    if (!same_option(before, "dataset", entry->dataset))
        return "the dataset's options have changed";
    if (strcmp(before->data_hash, digest_print(host, entry->data_digest)) != 0)
        return "the data, or the dataset's plugin, have changed";
    if (!same_option(before, "model", entry->model) ||
        !same_option(before, "sampler", entry->sampler))
        return "its options have changed";
    if (strcmp(before->plugin_hash, digest_print(host, entry->model->plugin->digest)) != 0)
        return "its plugin has been rebuilt";
    return "a file that it names, or a plugin that it uses, has changed";
}

/* NULL if there is nothing to say. */
static const char *explain(const ew_host *host, const char *out, const manifest *before,
                           const manifest *now, const study_entry *entry) {
    FOR_EACH (const manifest_entry, old, before->entries) {
        if (strcmp(old->label, entry->listed.label) != 0 ||
            strcmp(old->variant, entry->listed.variant) != 0 ||
            strcmp(old->folder, entry->listed.folder) == 0 || before->replicates.count == 0)
            continue;
        const char *run =
            path_join(host, out, run_name(host, old->folder, before->replicates.items[0]));
        run_record record;
        json_t *json;
        if (json_read(host, path_join(host, run, RECORD_FILE), &json) != EW_OK ||
            record_from_json(host, run, json, &record) != EW_OK)
            return NULL;
        if (entry->fit_folders.count == 0)
            return ew_format(host, "fitting again, since %s",
                             why_refitted(host, entry, now, &record));
        return path_exists(path_join(host, run, MODEL_FILE))
                   ? "using the earlier fit"
                   : "fitting again, since the earlier fit was not kept";
    }
    return NULL;
}

void explain_reuse(const ew_host *parent, const char *out, const manifest *now,
                   const study_entry *const *entries, int64_t count) {
    const ew_host *host = scope_open(parent);
    manifest before;
    if (manifest_read(host, out, &before) != EW_OK)
        count = 0;
    for (int64_t i = 0; i < count && i < MOST_EXPLAINED; i++) {
        const manifest_entry *listed = &entries[i]->listed;
        const char *cause = entries[i]->model ? explain(host, out, &before, now, entries[i]) : NULL;
        if (cause)
            print_message(
                ew_format(host, "%s: ", entry_title(host, listed->label, listed->variant)), cause);
    }
    scope_close(host);
}
