#include "analysis/crossfit.h"

#include "base/scope.h"
#include "host/fits.h"
#include "run/blocks.h"
#include <elsewise/sdk/fits.h>

#include <elsewise/sdk/random.h>
#include <elsewise/sdk/rows.h>
#include <string.h>

/* The shuffled rows go nearly twice round a ring. A fold and the rows that train for it are then
 * two slices side by side, and memory does not grow with the number of folds in flight. */
typedef struct {
    const aipw_settings *settings;
    ew_rows ring;
    cross_fit *result;
    uint64_t seed;
} fitting;

static int64_t row_count(const ew_data *data) {
    return data->train->rows->count + (data->test ? data->test->rows->count : 0);
}

static ew_rows row_at(const ew_data *data, int64_t place) {
    const ew_rows *train = data->train->rows;
    return place < train->count ? ew_rows_slice(train, place, 1)
                                : ew_rows_slice(data->test->rows, place - train->count, 1);
}

int64_t *count_arms(const ew_host *host, const ew_data *data) {
    int64_t *counts = NEW(host, int64_t, data->train->rows->schema->treatment_count);
    for (int64_t i = 0; i < row_count(data); i++)
        counts[*row_at(data, i).treatments]++;
    return counts;
}

static ew_status shuffle(const ew_host *host, const ew_data *data, uint64_t seed, int64_t *order) {
    ew_rows all = {.schema = data->train->rows->schema, .count = row_count(data)};
    int32_t *arms = NEW(host, int32_t, all.count);
    for (int64_t i = 0; i < all.count; i++)
        arms[i] = *row_at(data, i).treatments;
    all.treatments = arms;
    EW_TRY(ew_rows_stratify(host, &all, seed, order));
    host->release(host, arms);
    return EW_OK;
}

static ew_status make_ring(const ew_host *host, const ew_data *data, const int64_t *order,
                           int64_t length, ew_rows *ring) {
    const ew_schema *schema = data->train->rows->schema;
    const int64_t width = schema->feature_count;
    float *covariates = EW_NEW(host, float, (length * width));
    int32_t *treatments = EW_NEW(host, int32_t, length);
    double *outcomes = EW_NEW(host, double, length);
    if (!covariates || !treatments || !outcomes)
        return EW_FAILED;
    for (int64_t i = 0; i < length; i++) {
        const ew_rows row = row_at(data, order[i % row_count(data)]);
        memcpy(covariates + i * width, row.covariates, width * sizeof *covariates);
        treatments[i] = *row.treatments;
        outcomes[i] = *row.outcomes;
    }
    *ring = (ew_rows){.size = sizeof *ring,
                      .schema = schema,
                      .count = length,
                      .covariates = covariates,
                      .treatments = treatments,
                      .outcomes = outcomes};
    return EW_OK;
}

static ew_status predict_outcomes(const ew_host *host, const ew_component *model,
                                  const ew_rows *others, const ew_rows *fold, uint64_t seed,
                                  double *means) {
    ew_fit *fit;
    TRY_AT(host, host_models.fit(host, model, others, seed, &fit), "the outcome model");
    return ew_predict_means(host, fit, fold, seed, means);
}

static ew_status predict_propensities(const ew_host *host, const ew_component *model,
                                      const ew_rows *others, const ew_rows *fold, uint64_t seed,
                                      double *probabilities) {
    const ew_propensity *fitted;
    EW_TRY(ew_propensity_fit(host, model, others, seed, &fitted));
    return ew_propensity_predict(host, fitted, fold, probabilities);
}

/* Two tasks a fold, so that an odd number of folds still keeps two cores busy. */
static ew_status fit_part(const ew_host *host, void *context, int64_t task) {
    const fitting *job = context;
    const aipw_settings *settings = job->settings;
    const int64_t count = job->result->rows.count, index = task % settings->folds;
    const int64_t first = count * index / settings->folds;
    const int64_t end = count * (index + 1) / settings->folds;
    const int64_t offset = first * job->ring.schema->treatment_count;
    const ew_rows fold = ew_rows_slice(&job->ring, first, end - first);
    const ew_rows others = ew_rows_slice(&job->ring, end, count - fold.count);
    const uint64_t seed = ew_seed_part(job->seed, task);
    const ew_host *scope = scope_open(host);
    const ew_status status = task < settings->folds
                                 ? predict_propensities(scope, settings->propensity, &others, &fold,
                                                        seed, job->result->propensity + offset)
                                 : predict_outcomes(scope, settings->outcome, &others, &fold, seed,
                                                    job->result->outcome + offset);
    scope_close(scope);
    return status;
}

ew_status cross_fit_rows(const ew_host *host, const aipw_settings *settings, const ew_data *data,
                         uint64_t seed, cross_fit *result) {
    const int64_t count = row_count(data), folds = settings->folds;
    const int64_t cells = count * data->train->rows->schema->treatment_count;
    int64_t *order = NEW(host, int64_t, count);
    fitting job = {.settings = settings, .result = result, .seed = ew_seed_part(seed, 1)};
    EW_TRY(shuffle(host, data, ew_seed_part(seed, 0), order));
    EW_TRY(make_ring(host, data, order, count + count * (folds - 1) / folds, &job.ring));
    *result = (cross_fit){.rows = ew_rows_slice(&job.ring, 0, count),
                          .source = order,
                          .outcome = NEW(host, double, cells),
                          .propensity = NEW(host, double, cells)};
    return host->parallel(host, 2 * folds, fit_part, &job);
}
