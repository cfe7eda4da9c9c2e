#include "study/plan.h"

#include "base/files.h"
#include "base/json.h"
#include "base/scope.h"
#include "run/run.h"
#include "study/fingerprint.h"
#include "table/words.h"

#include <ctype.h>

/* An entry's folder ends with the hash of its fit and then its own. */
enum { HASH_LENGTH = 16 };

typedef struct {
    const ew_host *host;
    study_plan *plan;
    uint64_t shared_digest;
    ew_words fits;              /* the hashes of those that the results folder holds */
    LIST_OF(text_list) folders; /* for each of them */
} planner;

static ew_status digest_shared(const ew_host *host, const pipeline *study, uint64_t *digest) {
    *digest = digest_text(0, json_print(host, json_keep(host, shared_options(study)), 0));
    const ew_component *helpers[] = {study->propensity, study->helpers.outcome,
                                     study->helpers.propensity};
    for (int64_t i = 0; i < EW_COUNT(helpers); i++)
        EW_TRY(component_digest(host, helpers[i], BY_CONTENT, digest));
    FOR_EACH (const labelled_component, policy, study->policies)
        EW_TRY(component_digest(host, policy->component, BY_CONTENT, digest));
    FOR_EACH (const labelled_component, estimator, study->estimators) {
        *digest = digest_text(*digest, estimator->variant);
        EW_TRY(component_digest(host, estimator->component, BY_CONTENT, digest));
    }
    return EW_OK;
}

static ew_status find_fits(planner *work, const char *out) {
    const ew_host *host = work->host;
    int64_t count, number;
    const char **names = folder_list(host, path_join(host, out, "runs"), &count);
    for (int64_t i = 0; i < count; i++) {
        const char *hashes = strrchr(names[i], '-');
        if (!hashes || strlen(++hashes) != 2 * (size_t)HASH_LENGTH)
            continue;
        EW_TRY(
            ew_words_add(host, &work->fits, ew_format(host, "%.*s", HASH_LENGTH, hashes), &number));
        if (number == work->folders.count)
            ADD_NEW(host, work->folders);
        const char *folder = path_join(host, "runs", names[i]);
        ADD(host, work->folders.items[number], folder);
    }
    return EW_OK;
}

/* A label is the user's text, so only its letters and digits go into a folder's name. */
static const char *folder_of(const ew_host *host, const study_entry *entry) {
    char *slug = ew_format(host, "%.40s", entry->model ? entry->listed.label : "estimators");
    for (char *c = slug; *c; c++)
        if (!isalnum((unsigned char)*c))
            *c = '_';
    return ew_format(host, "runs/%s-%s%s", slug, digest_print(host, entry->fit_digest),
                     digest_print(host, entry->digest));
}

/* An option keeps its bare name unless it is taken, or one of `reserved`. */
static void add_swept(const ew_host *host, named_texts *all, named_texts swept,
                      named_texts reserved, const char *owner) {
    FOR_EACH (const named_text, option, swept) {
        const bool taken = text_named(reserved, option->name) || text_named(*all, option->name);
        ADD(host, *all,
            (named_text){taken ? ew_format(host, "%s.%s", owner, option->name) : option->name,
                         option->text});
    }
}

/* `entry` comes with its label and its data. */
static ew_status add_entry(const planner *work, study_entry entry, const swept_component *dataset,
                           const swept_component *model, const swept_component *sampler) {
    const ew_host *host = work->host;
    manifest_entry *listed = &entry.listed;
    entry.model = model->component;
    entry.sampler = sampler->component;
    add_swept(host, &listed->swept, dataset->swept, model->swept, "dataset");
    add_swept(host, &listed->swept, model->swept, (named_texts){0}, "model");
    add_swept(host, &listed->swept, sampler->swept, model->swept, "sampler");
    listed->variant = sweep_print(host, listed->swept);

    entry.fit_digest = entry.data_digest;
    EW_TRY(component_digest(host, entry.model, BY_CONTENT, &entry.fit_digest));
    EW_TRY(component_digest(host, entry.sampler, BY_CONTENT, &entry.fit_digest));
    entry.digest = digest_number(digest_text(work->shared_digest, listed->label), entry.fit_digest);
    listed->folder = folder_of(host, &entry);
    const int64_t known = ew_words_find(&work->fits, digest_print(host, entry.fit_digest));
    if (known >= 0 && entry.model)
        entry.fit_folders = work->folders.items[known];
    work->plan->digest = digest_number(work->plan->digest, entry.digest);
    ADD(host, work->plan->entries, entry);
    ADD(host, work->plan->listing.entries, *listed);
    return EW_OK;
}

static ew_status add_model(const planner *work, const labelled_model *model, variants datasets,
                           const study_entry *bases) {
    for (int64_t d = 0; d < datasets.count; d++) {
        study_entry entry = bases[d];
        entry.listed.label = model->label;
        FOR_EACH (const swept_component, variant, model->models)
            FOR_EACH (const swept_component, sampler, model->samplers)
                EW_TRY(add_entry(work, entry, &datasets.items[d], variant, sampler));
    }
    return EW_OK;
}

ew_status plan_study(const ew_host *host, const pipeline *study, const char *out,
                     study_plan *plan) {
    *plan =
        (study_plan){.listing = {RESULTS_VERSION, study->seed, path_name(study->path), study->level,
                                 .replicates = {study->replicates.count, study->replicates.items}}};
    planner work = {host, .plan = plan};
    EW_TRY(digest_shared(host, study, &work.shared_digest));
    EW_TRY(find_fits(&work, out));
    study_entry *bases = NEW(host, study_entry, study->datasets.count);
    for (int64_t d = 0; d < study->datasets.count; d++) {
        study_entry *base = &bases[d];
        base->dataset = study->datasets.items[d].component;
        base->data_digest = digest_number(digest_text(0, ELSEWISE_VERSION), (uint64_t)study->seed);
        EW_TRY(component_digest(host, base->dataset, BY_STAMP, &base->data_stamp));
        EW_TRY(component_digest(host, base->dataset, BY_CONTENT, &base->data_digest));
        FOR_EACH (const labelled_component, check, study->checks) /* they may adopt settings */
            if (plugin_extension(base->dataset->plugin, EW_DATASET_SHEET))
                EW_TRY(component_digest(host, check->component, BY_CONTENT, &base->data_digest));
        FOR_EACH (const labelled_component, design, study->estimators)
            if (design->component->plugin->estimator.restate)
                EW_TRY(component_digest(host, design->component, BY_CONTENT, &base->data_digest));
    }
    FOR_EACH (const labelled_model, model, study->models)
        EW_TRY(add_model(&work, model, study->datasets, bases));
    swept_component nothing = {0};
    const labelled_model no_model = {"", {1, &nothing}, {1, &nothing}};
    return study->models.count ? EW_OK : add_model(&work, &no_model, study->datasets, bases);
}
