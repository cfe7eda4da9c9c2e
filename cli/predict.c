/* `elsewise predict`: a saved model's answers for new rows. */
#include "base/parallel.h"
#include "base/scope.h"
#include "basics/text.h"
#include "cli/commands.h"
#include "run/data.h"
#include "run/predictions.h"
#include "study/folder.h"
#include "study/results.h"
#include "table/encoding.h"

#include <string.h>

typedef struct {
    const char *out, *rows, *model, *variant, *treatments, *policy;
    int64_t replicate; /* 0 for the first that finished */
    double rate;
    bool factual;
} request;

static const char *list_titles(const ew_host *host, const study_results *results) {
    const int64_t count = results->entry_count < 20 ? results->entry_count : 20;
    const char **titles = NEW(host, const char *, count);
    for (int64_t e = 0; e < count; e++)
        titles[e] = entry_title(host, results->entries[e].label, results->entries[e].variant);
    return ew_join(host, titles, count, ", ");
}

static ew_status choose_entry(const ew_host *host, const request *asked,
                              const study_results *results, const entry_results **chosen) {
    study_results matching = *results;
    matching.entries = NEW(host, entry_results, results->entry_count);
    matching.entry_count = 0;
    bool named = false;
    for (int64_t e = 0; e < results->entry_count; e++) {
        const entry_results *entry = &results->entries[e];
        const bool matches = (!asked->model || strcmp(asked->model, entry->label) == 0) &&
                             (!asked->variant || strcmp(asked->variant, entry->variant) == 0);
        named |= matches;
        if (matches && entry->finished)
            matching.entries[matching.entry_count++] = *entry;
    }
    if (!named)
        return EW_REFUSE(host, "%s has no model '%s'; it has: %s", asked->out,
                         entry_title(host, asked->model ? asked->model : "",
                                     asked->variant ? asked->variant : ""),
                         list_titles(host, results));
    if (matching.entry_count == 0)
        return EW_REFUSE(host,
                         "%s has no finished run of that model; see failures.csv, and run the "
                         "pipeline again",
                         asked->out);
    *chosen = matching.entry_count == 1 ? matching.entries : best_entry(&matching);
    if (!*chosen)
        return EW_REFUSE(host,
                         "%s has no held-out rows to rank its models by; choose with --model "
                         "and --variant among: %s",
                         asked->out, list_titles(host, &matching));
    if (matching.entry_count > 1)
        ew_log(host, EW_LOG_NOTE, "using %s, the best by held-out %s",
               entry_title(host, (*chosen)->label, (*chosen)->variant), ranking_metric(&matching));
    return EW_OK;
}

static ew_status load_model(const ew_host *host, const request *asked, predictor *fitted) {
    study_results results;
    const entry_results *entry;
    EW_TRY(results_gather(host, asked->out, NULL, &results));
    EW_TRY(choose_entry(host, asked, &results, &entry));
    int64_t r = 0;
    while (r < results.replicate_count &&
           (!entry->runs[r] || (asked->replicate && asked->replicate != results.replicates[r])))
        r++;
    if (r == results.replicate_count)
        return EW_REFUSE(host, "%s has no finished replicate %ld of '%s'; leave out --replicate",
                         asked->out, (long)asked->replicate, entry->label);
    const char *path = scope_format(host, "%s/%s/" MODEL_FILE, asked->out,
                                    run_name(host, entry->folder, results.replicates[r]));
    if (!path_exists(path))
        return EW_REFUSE(host,
                         "%s does not exist; run the pipeline with `keep: {models: on}`, or delete "
                         "that run's folder and run it again",
                         path);
    tensor_file *file;
    EW_TRY(tensors_read(host, path, &file));
    TRY_AT(host, predictor_load(host, file, fitted), "%s", path);
    return EW_OK;
}

/* Leaves the predictor with the one policy asked for, or none. */
static ew_status choose_policy(const ew_host *host, const request *asked, predictor *fitted) {
    const int64_t count = fitted->policy_count;
    const char **labels = NEW(host, const char *, count);
    fitted->policy_count = asked->policy != NULL;
    for (int64_t p = 0; asked->policy && p < count; p++) {
        labels[p] = fitted->policies[p].label;
        if (strcmp(labels[p], asked->policy) == 0) {
            fitted->policies += p;
            return EW_OK;
        }
    }
    if (!asked->policy)
        return EW_OK;
    return EW_REFUSE(host, "the model has no policy '%s'; %s%s", asked->policy,
                     count ? "it has: " : "list it under `policies` and run the pipeline again",
                     ew_join(host, labels, count, ", "));
}

static ew_status read_bundles(const ew_host *host, const request *asked, const ew_schema *schema,
                              int64_t count, const int32_t **bundles) {
    ew_encoded read;
    *bundles = NULL;
    if (!is_bundle(schema))
        return asked->treatments ? EW_REFUSE(host, "--treatments is for bundles, and this model "
                                                   "predicts every arm; leave it out")
                                 : EW_OK;
    if (asked->treatments)
        EW_TRY(ew_encode_file(host, asked->treatments, schema, EW_READ_TREATMENTS, &read));
    else
        TRY_AT(host, ew_encode_file(host, asked->rows, schema, EW_READ_TREATMENTS, &read),
               "without --treatments FILE, each row's own bundle is used");
    if (read.rows.count != count && read.rows.count != 1)
        return EW_REFUSE(
            host, "%s has %ld bundles and %s has %ld rows; give one bundle a row, or one for all",
            asked->treatments, (long)read.rows.count, asked->rows, (long)count);
    const int64_t width = schema->treatment_count;
    int32_t *flags = NEW(host, int32_t, (count * width));
    for (int64_t i = 0; i < count; i++)
        memcpy(flags + i * width, read.rows.treatments + i % read.rows.count * width,
               width * sizeof *flags);
    *bundles = flags;
    return EW_OK;
}

typedef struct {
    const estimates *answers;
    const char *const *doubts;
    const char *reason; /* the policy's, if there is one */
    double threshold;
} verdicts;

static prediction find_prediction(const void *context, int64_t row) {
    const verdicts *judged = context;
    const char *reason = judged->doubts ? judged->doubts[row] : NULL;
    if (!reason && judged->reason && judged->answers->scores[0][row] > judged->threshold)
        reason = judged->reason;
    return (prediction){.from = judged->answers, .row = row, .number = row + 1, .reason = reason};
}

static ew_status predict(const ew_host *host, const request *asked) {
    predictor fitted;
    EW_TRY(load_model(host, asked, &fitted));
    EW_TRY(choose_policy(host, asked, &fitted));
    const bool factual = asked->factual && predictor_can(&fitted, EW_MODEL_FACTUAL);
    if (asked->factual && !factual)
        ew_log(host, EW_LOG_NOTE,
               "%s has no use for factual observations, so --factual changes nothing",
               fitted.model->plugin->about.name);

    ew_encoded read;
    const int32_t *bundles;
    estimates answers;
    const unsigned parts =
        EW_READ_COVARIATES | (factual ? EW_READ_TREATMENTS | EW_READ_OUTCOMES : 0);
    EW_TRY(ew_encode_file(host, asked->rows, fitted.schema, parts, &read));
    EW_TRY(read_bundles(host, asked, fitted.schema, read.rows.count, &bundles));
    EW_TRY(predictor_estimate(host, &fitted, &read.rows, bundles, factual, &answers));

    verdicts judged = {.answers = &answers, .doubts = read.doubts};
    if (asked->policy) {
        const loaded_plugin *policy = fitted.policies->component->plugin;
        judged.reason = policy->policy.reason ? policy->policy.reason : policy->about.name;
        judged.threshold = policy_threshold(&fitted, 0, factual, asked->rate);
    }
    return predictions_write(host, stdout, fitted.schema, answers.count, find_prediction, &judged);
}

ew_status command_predict(const ew_host *host, const command_line *line) {
    request asked = {0};
    const char *operands[2] = {"", ""}, *rate = NULL, *replicate = NULL, *jobs = NULL;
    const flag flags[] = {
        {"--model", .value = &asked.model},     {"--variant", .value = &asked.variant},
        {"--replicate", .value = &replicate},   {"--treatments", .value = &asked.treatments},
        {"--factual", .given = &asked.factual}, {"--policy", .value = &asked.policy},
        {"--reject-rate", .value = &rate},      {"--jobs", .value = &jobs}};
    int64_t threads = available_cores();
    EW_TRY(parse_arguments(host, line, flags, EW_COUNT(flags), operands, 2, 2));
    EW_TRY(parse_integer(host, "--replicate", replicate, 1, MOST_RUNS, &asked.replicate));
    EW_TRY(parse_integer(host, "--jobs", jobs, 1, 4096, &threads));
    EW_TRY(parse_real(host, "--reject-rate", rate, 0, 1, &asked.rate));
    if (!asked.policy != !rate)
        return EW_REFUSE(host, "--policy and --reject-rate go together, as in --policy LABEL "
                               "--reject-rate 0.1");
    asked.out = operands[0];
    asked.rows = operands[1];
    set_thread_limit(threads);
    return predict(host, &asked);
}
