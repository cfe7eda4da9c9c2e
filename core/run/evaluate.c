#include "run/evaluate.h"

#include "analysis/aipw.h"
#include "analysis/drivers.h"
#include "analysis/held_out.h"
#include "analysis/plots.h"
#include "analysis/ranking.h"
#include "base/json.h"
#include "base/scope.h"
#include "run/data.h"
#include "run/probes.h"
#include <elsewise/sdk/statistics.h>

static const int32_t *bundles_of(const ew_split *split) {
    return split->what_if ? split->what_if : split->rows->treatments;
}

/* The expected outcome under each row's own treatment, from covariates alone. */
static ew_status predict_factual(const ew_host *host, const predictor *fitted,
                                 scored_split *scored) {
    const ew_rows *rows = scored->split->rows;
    estimates own = scored->estimated;
    if (own.factual)
        return EW_OK;
    if (scored->split->what_if) {
        predictor plain = *fitted;
        plain.policy_count = 0;
        EW_TRY(predictor_estimate(host, &plain, rows, rows->treatments, false, &own));
    }
    double *mean = NEW(host, double, rows->count);
    for (int64_t i = 0; i < rows->count; i++)
        mean[i] = own.mean[i * own.asked + (is_bundle(rows->schema) ? 1 : rows->treatments[i])];
    scored->factual_mean = mean;
    return EW_OK;
}

ew_status evaluation_predict(const ew_host *host, const ew_data *data, predictor *fitted,
                             evaluation *result) {
    const bool serves_strangers = !predictor_can(fitted, EW_MODEL_NEEDS_FACTUAL);
    *result = (evaluation){
        .splits = {{.name = "within", .split = data->train}, {.name = "out", .split = data->test}},
        .count = data->test && serves_strangers ? 2 : 1};
    if (data->test && !serves_strangers)
        ew_log(host, EW_LOG_NOTE,
               "%s cannot serve a person without a factual treatment, so it has no out-of-sample "
               "results",
               fitted->model->plugin->about.name);
    for (int s = 0; s < result->count; s++) {
        scored_split *scored = &result->splits[s];
        EW_TRY(predictor_estimate(host, fitted, scored->split->rows, bundles_of(scored->split),
                                  s == 0, &scored->estimated));
        EW_TRY(predict_factual(host, fitted, scored));
    }

    predictor_learn_thresholds(host, fitted, &result->splits[0].estimated);
    if (result->splits[0].estimated.factual && serves_strangers && fitted->policy_count > 0) {
        estimates as_strangers;
        EW_TRY(predictor_estimate(host, fitted, data->train->rows, bundles_of(data->train), false,
                                  &as_strangers));
        predictor_learn_thresholds(host, fitted, &as_strangers);
    }
    return EW_OK;
}

static const ew_dataset_oracle *oracle_of(const run_job *job) {
    return plugin_extension(job->entry->dataset->plugin, EW_DATASET_ORACLE);
}

static ew_status make_floors(const ew_host *host, const run_job *job, const tensor_file *file) {
    const ew_split *splits[] = {job->data->train, job->data->test};
    for (int s = 0; s < 2 && splits[s] && splits[s]->truth; s++) {
        const ew_rows *rows = splits[s]->rows;
        double *means = NEW(host, double, (rows->count * asked_count(rows->schema)));
        EW_TRY(plugin_status(host, job->entry->dataset->plugin->about.name,
                             oracle_of(job)->predict(host, job->data, splits[s], means)));
        set_metric(tensors_description(file), s ? "out" : "within", truth_rmse(splits[s], means));
    }
    return EW_OK;
}

static json_t *add_metrics(json_t *record, const char *split, const char *policy, double rate,
                           json_t *values) {
    json_array_append_new(json_object_get(record, "metrics"),
                          json_pack("{ss so sf so}", "split", split, "policy", json_text(policy),
                                    "reject_rate", rate, "values", values));
    return values;
}

static ew_status score_split(const ew_host *host, const run_job *job, const predictor *fitted,
                             const scored_split *scored, const aipw_result *aipw, json_t *record) {
    const pipeline *study = job->pipeline;
    json_t *plain = add_metrics(record, scored->name, "none", 0,
                                measure_groups(host, job->data, scored, (selection){0}));
    if (scored->robust_scores)
        judge_held_out(host, scored, aipw->training_means, plain, json_object_get(record, "plots"));
    if (oracle_of(job) && scored->split->truth) {
        const tensor_file *floors;
        EW_TRY(once_a_replicate(host, job, "floor", 0, make_floors, &floors));
        json_object_set(plain, "rmse_floor",
                        json_object_get(tensors_description(floors), scored->name));
    }
    if (study->probe && scored->split == job->data->train)
        EW_TRY(run_probes(host, study->probe, journal_of(host)->main_fit, scored->split,
                          seed_for(study->seed, job->replicate, SEED_PROBE), plain));

    for (int64_t p = 0; p < fitted->policy_count; p++) {
        for (int64_t r = 0; r < study->rate_count; r++) {
            const selection kept = {.scores = scored->estimated.scores[p],
                                    .threshold = policy_threshold(
                                        fitted, p, scored->estimated.factual, study->rates[r])};
            add_metrics(record, scored->name, fitted->policies[p].label, study->rates[r],
                        measure_groups(host, job->data, scored, kept));
        }
    }
    return EW_OK;
}

/* The model's own average effects, over all the rows that it predicted. */
static void add_model_effects(const ew_host *host, const predictor *fitted,
                              const evaluation *predicted, json_t *effects) {
    const ew_schema *schema = fitted->schema;
    int64_t rows = 0;
    for (int s = 0; s < predicted->count; s++)
        rows += predicted->splits[s].estimated.count;
    for (int64_t a = 1; a < asked_count(schema); a++) {
        double *draws = NEW(host, double, fitted->draws), low, high;
        for (int s = 0; s < predicted->count; s++)
            for (int64_t j = 0; j < fitted->draws; j++)
                draws[j] +=
                    predicted->splits[s].estimated.average[(a - 1) * fitted->draws + j] / rows;
        json_t *effect =
            json_pack("{so ss}", "treatment",
                      json_text(is_bundle(schema) ? "bundle" : schema->treatment_names[a]),
                      "estimator", "model");
        set_metric(effect, "estimate", ew_mean_of(draws, fitted->draws).mean);
        if (fitted->draws > 1) {
            ew_central_interval(draws, fitted->draws, fitted->level, &low, &high);
            set_metric(effect, "low", low);
            set_metric(effect, "high", high);
        }
        json_array_append_new(effects, effect);
    }
}

static ew_status add_plots(const ew_host *host, const predictor *fitted, const scored_split *scored,
                           json_t *plots) {
    const bool vary = effects_vary(scored);
    json_object_update_new(plots, json_pack("{ss sb so so}", "split", scored->name, "effects_vary",
                                            vary, "effects", plot_effects(host, scored),
                                            "rejection", plot_rejection(fitted, scored)));
    /* Drivers cost further predictions, which a benchmark has no use for. */
    const bool benchmark = scored->split->truth && !scored->robust_scores;
    if (!vary || benchmark || is_bundle(fitted->schema) || fitted->schema->image_height > 0 ||
        predictor_can(fitted, EW_MODEL_NEEDS_FACTUAL))
        return EW_OK;
    return find_drivers(host, fitted, scored, plots);
}

ew_status evaluation_score(const ew_host *host, const run_job *job, const predictor *fitted,
                           evaluation *predicted, json_t *record) {
    aipw_result aipw;
    EW_TRY(aipw_estimate(host, job, &aipw));
    predicted->splits[1].robust_scores = aipw.test_scores;
    json_object_update_new(record, json_pack("{s[] s[] sO* s{}}", "metrics", "effects", "aipw",
                                             aipw.summary, "plots"));
    for (int s = 0; s < predicted->count; s++)
        EW_TRY(score_split(host, job, fitted, &predicted->splits[s], &aipw, record));
    json_array_extend(json_object_get(record, "effects"), aipw.effects);
    add_model_effects(host, fitted, predicted, json_object_get(record, "effects"));
    return add_plots(host, fitted, &predicted->splits[predicted->count - 1],
                     json_object_get(record, "plots"));
}
