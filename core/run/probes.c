#include "run/probes.h"

#include "base/scope.h"
#include "basics/builder.h"
#include "host/fits.h"
#include "run/blocks.h"
#include "run/metrics.h"
#include <elsewise/sdk/fits.h>

#include <elsewise/sdk/random.h>
#include <elsewise/sdk/rows.h>

typedef struct {
    const ew_component *probe;
    ew_rows inputs;
    const ew_hidden *hidden;
    uint64_t seed;
    double *errors; /* one a column */
} probing;

static ew_status probe_column(const ew_host *host, void *context, int64_t column) {
    const probing *job = context;
    const int64_t count = job->inputs.count, half = count / 2;
    double *target = NEW(host, double, count), *predicted = NEW(host, double, count - half);
    for (int64_t i = 0; i < count; i++)
        target[i] = job->hidden->values[i * job->hidden->width + column];
    ew_rows rows = job->inputs;
    rows.outcomes = target;
    const ew_rows train = ew_rows_slice(&rows, 0, half);
    const ew_rows test = ew_rows_slice(&rows, half, count - half);
    ew_fit *fit;
    EW_TRY(host_models.fit(host, job->probe, &train, ew_seed_part(job->seed, column), &fit));
    EW_TRY(ew_predict_means(host, fit, &test, job->seed, predicted));
    host_models.discard(host, fit);
    for (int64_t i = 0; i < test.count; i++) {
        const double error = predicted[i] - test.outcomes[i];
        job->errors[column] += error * error / test.count;
    }
    return EW_OK;
}

static ew_status inputs_of(const ew_host *host, const ew_fit *fit, const ew_rows *rows,
                           ew_rows *inputs) {
    const float *learned = NULL;
    int64_t width = 0;
    if (fit)
        EW_TRY(fit_represent(host, fit, rows, &width, &learned));
    *inputs = *rows;
    inputs->treatments = NEW(host, int32_t, rows->count);
    if (learned) {
        ew_schema *schema;
        ew_feature *features;
        EW_TRY(ew_schema_new(host, width, EW_TREATMENT_ARMS, 1, &schema, &features));
        inputs->schema = schema;
        inputs->covariates = learned;
    }
    inputs->schema = ew_regression_schema(host, inputs->schema, EW_OUTCOME_CONTINUOUS);
    return EW_OK;
}

ew_status run_probes(const ew_host *host, const ew_component *probe, const ew_fit *fit,
                     const ew_split *split, uint64_t seed, json_t *metrics) {
    probing job = {.probe = probe, .seed = seed};
    EW_TRY(inputs_of(host, fit, split->rows, &job.inputs));
    for (int64_t h = 0; h < split->hidden_count; h++) {
        job.hidden = split->hidden[h];
        job.errors = NEW(host, double, job.hidden->width);
        TRY_AT(host, host->parallel(host, job.hidden->width, probe_column, &job), "the probe");
        double total = 0;
        for (int64_t column = 0; column < job.hidden->width; column++)
            total += job.errors[column];
        if (job.hidden->width > 0)
            set_metric(metrics, scope_format(host, "%s_mse", job.hidden->name), total);
    }
    return EW_OK;
}
