#include "run/predictor.h"

#include "base/scope.h"
#include "host/fits.h"
#include "run/blocks.h"
#include "run/data.h"
#include <elsewise/sdk/statistics.h>

#include <math.h>
#include <string.h>

bool predictor_can(const predictor *fitted, uint32_t ability) {
    return fitted->model->plugin->model.abilities & ability;
}

int64_t sampler_draw_count(const ew_component *sampler, const ew_component *model) {
    const int64_t count =
        sampler->plugin->sampler.draw_count(sampler->settings, model->plugin->model.abilities);
    return count > 1 ? count : 1;
}

ew_status predictor_fit_model(const ew_host *host, predictor *fitted, const ew_rows *rows,
                              uint64_t seed) {
    const ew_component *sampler = fitted->sampler;
    const ew_host *scope = scope_open(host);
    scope_report(scope, seed);
    fitted->schema = rows->schema;
    fitted->training_count = rows->count;
    fitted->draws = sampler_draw_count(sampler, fitted->model);
    return plugin_status(scope, NULL,
                         sampler->plugin->sampler.fit(scope, sampler->settings, fitted->model, rows,
                                                      seed, &fitted->state));
}

static ew_status propensities(const ew_host *host, const predictor *fitted, const ew_rows *rows,
                              double **values) {
    *values = NULL;
    if (!fitted->propensity || fitted->policy_count == 0)
        return EW_OK;
    *values = NEW(host, double, (rows->count * fitted->schema->treatment_count));
    return ew_propensity_predict(host, fitted->propensity, rows, *values);
}

ew_status predictor_fit_policies(const ew_host *host, predictor *fitted, const ew_rows *rows) {
    ew_rows blind = *rows;
    blind.outcomes = NULL;
    double *propensity;
    EW_TRY(propensities(host, fitted, rows, &propensity));
    const ew_evidence training = {
        .size = sizeof training, .rows = &blind, .propensity = propensity, .seed = fitted->seed};
    for (fitted_policy *policy = fitted->policies; policy < fitted->policies + fitted->policy_count;
         policy++) {
        const loaded_plugin *plugin = policy->component->plugin;
        if (!plugin->policy.fit)
            continue;
        const ew_host *scope = scope_open(host);
        EW_TRY(plugin_status(
            scope, plugin->about.name,
            plugin->policy.fit(scope, policy->component->settings, &training, &policy->state)));
    }
    host->release(host, propensity);
    return EW_OK;
}

typedef struct {
    const predictor *fitted;
    estimates *result;
    double *block_sums; /* blocks x effects x draws, added up in order afterwards */
} estimation;

static void summarise(const ew_host *host, const estimation *job, const row_block *block) {
    const ew_query *query = block->query;
    const int64_t draws = query->draws, effects = query->asked - 1;
    estimates *result = job->result;
    double *effect = NEW(host, double, draws);
    for (int64_t i = 0; i < query->rows->count; i++) {
        const int64_t row = block->first + i;
        const double *control = block->draws->mean + ew_draw_index(query, i, 0);
        for (int64_t a = 0; a < query->asked; a++) {
            const double *mean = block->draws->mean + ew_draw_index(query, i, a);
            double sum = 0;
            for (int64_t j = 0; j < draws; j++)
                sum += mean[j];
            result->mean[row * query->asked + a] = sum / draws;
            if (a == 0)
                continue;
            double *sums = job->block_sums + (block->index * effects + a - 1) * draws;
            for (int64_t j = 0; j < draws; j++) {
                effect[j] = mean[j] - control[j];
                sums[j] += effect[j];
            }
            if (result->low)
                ew_central_interval(effect, draws, job->fitted->level,
                                    &result->low[row * effects + a - 1],
                                    &result->high[row * effects + a - 1]);
        }
    }
}

/* Keeps about nine digits, so that scores which differ by rounding alone are ties. */
static double coarsen(double score) {
    int exponent;
    const double fraction = frexp(score, &exponent);
    return ldexp(round(ldexp(fraction, 30)), exponent - 30);
}

static ew_status score(const ew_host *host, const estimation *job, const row_block *block) {
    const predictor *fitted = job->fitted;
    const ew_rows rows = covariates_only(block->query->rows);
    ew_query query = *block->query;
    query.rows = &rows;
    double *propensity;
    EW_TRY(propensities(host, fitted, &rows, &propensity));
    const ew_evidence evidence = {.size = sizeof evidence,
                                  .rows = &rows,
                                  .query = &query,
                                  .draws = block->draws,
                                  .propensity = propensity,
                                  .seed = fitted->seed};
    for (int64_t p = 0; p < fitted->policy_count; p++) {
        const fitted_policy *policy = &fitted->policies[p];
        const loaded_plugin *plugin = policy->component->plugin;
        double *scores = job->result->scores[p] + block->first;
        EW_TRY(plugin_status(host, plugin->about.name,
                             plugin->policy.score(host, policy->component->settings, policy->state,
                                                  &evidence, scores)));
        for (int64_t i = 0; i < rows.count; i++) {
            scores[i] = coarsen(scores[i]);
            if (!isfinite(scores[i]))
                return EW_FAIL(host, "%s: a score is not finite", plugin->about.name);
        }
    }
    return EW_OK;
}

static ew_status estimate_block(const ew_host *host, void *context, const row_block *block) {
    const estimation *job = context;
    const loaded_plugin *sampler = job->fitted->sampler->plugin;
    EW_TRY(plugin_status(
        host, NULL,
        sampler->sampler.predict(host, job->fitted->state, block->query, block->draws)));
    TRY_AT(host, draws_check(host, block->query, block->draws), "%s", sampler->about.name);
    summarise(host, job, block);
    return score(host, job, block);
}

ew_status predictor_estimate(const ew_host *host, const predictor *fitted, const ew_rows *rows,
                             const int32_t *bundles, bool factual, estimates *result) {
    const int64_t asked = asked_count(fitted->schema), sums = (asked - 1) * fitted->draws;
    const int64_t intervals = rows->count * (asked - 1);
    *result = (estimates){.count = rows->count,
                          .asked = asked,
                          .factual = factual && predictor_can(fitted, EW_MODEL_FACTUAL),
                          .bundles = bundles,
                          .mean = NEW(host, double, (rows->count * asked)),
                          .low = fitted->draws > 1 ? NEW(host, double, intervals) : NULL,
                          .high = fitted->draws > 1 ? NEW(host, double, intervals) : NULL,
                          .average = NEW(host, double, sums),
                          .scores = NEW(host, double *, fitted->policy_count)};
    for (int64_t p = 0; p < fitted->policy_count; p++)
        result->scores[p] = NEW(host, double, rows->count);

    const ew_rows shown = result->factual ? *rows : covariates_only(rows);
    const block_plan plan = {
        .rows = &shown, .bundles = bundles, .draws = fitted->draws, .seed = fitted->seed};
    const int64_t blocks = block_count(&plan);
    estimation job = {fitted, result, NEW(host, double, (blocks * sums))};
    EW_TRY(for_each_block(host, &plan, estimate_block, &job));
    for (int64_t i = 0; i < blocks * sums; i++)
        result->average[i % sums] += job.block_sums[i];
    host->release(host, job.block_sums);
    return EW_OK;
}

void predictor_learn_thresholds(const ew_host *host, predictor *fitted, const estimates *training) {
    for (int64_t p = 0; p < fitted->policy_count; p++) {
        double *sorted = NEW(host, double, training->count);
        memcpy(sorted, training->scores[p], training->count * sizeof *sorted);
        ew_sort_numbers(sorted, training->count);
        fitted->policies[p].training_scores[training->factual] = sorted;
    }
}

double policy_threshold(const predictor *fitted, int64_t policy, bool factual, double rate) {
    const int64_t count = fitted->training_count;
    const int64_t rejected = (int64_t)(rate * count + 1e-9); /* 0.29 x 100 is just short of 29 */
    if (rate <= 0 || rejected >= count)
        return rate <= 0 ? INFINITY : -INFINITY;
    return fitted->policies[policy].training_scores[factual][count - rejected - 1];
}

int64_t best_treatment(const ew_schema *schema, const double *means, int64_t asked) {
    int64_t best = 0;
    for (int64_t a = 1; a < asked; a++)
        if (schema->lower_is_better ? means[a] < means[best] : means[a] > means[best])
            best = a;
    return best;
}
