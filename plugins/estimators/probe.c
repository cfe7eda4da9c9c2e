/* Recovery probes: how well a regression finds a dataset's hidden values in what a model has
 * learned about each unit. It trains on half of the training rows and is scored on the rest. */
#include "wording.h"

#include <elsewise/sdk/fits.h>
#include <elsewise/sdk/random.h>
#include <elsewise/sdk/rows.h>

typedef struct {
    ew_components model;
} settings;

static const ew_option options[] = {
    {"model", EW_MODELS(settings, model), .fallback = "[linear]",
     .help = "The regression that looks for the hidden values"},
};

typedef struct {
    const ew_component *regression;
    ew_rows inputs;
    const ew_hidden *hidden;
    uint64_t seed;
    double *errors; /* one a column */
} probing;

static ew_status probe_column(const ew_host *host, void *context, int64_t column) {
    const probing *job = context;
    const int64_t count = job->inputs.count, half = count / 2;
    double *target = EW_NEW(host, double, count), *predicted = EW_NEW(host, double, count - half);
    if (!target || !predicted)
        return EW_FAILED;
    for (int64_t i = 0; i < count; i++)
        target[i] = job->hidden->values[i * job->hidden->width + column];
    ew_rows rows = job->inputs;
    rows.outcomes = target;
    const ew_rows train = ew_rows_slice(&rows, 0, half);
    const ew_rows test = ew_rows_slice(&rows, half, count - half);
    const ew_host_models *models = ew_models(host);
    ew_fit *fit;
    EW_TRY(models->fit(host, job->regression, &train, ew_seed_part(job->seed, column), &fit));
    EW_TRY(ew_predict_means(host, fit, &test, job->seed, predicted));
    models->discard(host, fit);
    for (int64_t i = 0; i < test.count; i++) {
        const double error = predicted[i] - test.outcomes[i];
        job->errors[column] += error * error / test.count;
    }
    return EW_OK;
}

/* The model's representation of the rows or, if it has none, their covariates. */
static ew_status find_inputs(writer *out, const ew_judged *model, ew_rows *inputs) {
    const ew_host *host = out->host;
    const ew_rows *rows = model->data->train->rows;
    const float *learned = NULL;
    int64_t width = 0;
    EW_TRY(model->represent(host, model, rows, &width, &learned));
    ew_feature *features = EW_NEW(host, ew_feature, learned ? width : 0);
    if (!features)
        return EW_FAILED;
    for (int64_t j = 0; learned && j < width; j++)
        features[j].column = words(out, "x%ld", (long)j + 1);
    const ew_schema own = {sizeof own, sizeof *features, width, .features = features};
    *inputs = (ew_rows){
        .size = sizeof *inputs,
        .schema = ew_regression_schema(host, learned ? &own : rows->schema, EW_OUTCOME_CONTINUOUS),
        .count = rows->count,
        .covariates = learned ? learned : rows->covariates,
        .treatments = EW_NEW(host, int32_t, rows->count)};
    if (!inputs->schema || !inputs->treatments)
        return EW_FAILED;
    if (learned)
        return written(out);
    ew_log(host, EW_LOG_NOTE, "'%s' has no representation, so the probe reads the raw covariates",
           model->label);
    return give_finding(out, (ew_finding){.section = "Recovery probes",
                                          .headline = "This model has no representation.",
                                          .text = "Its probe reads the raw covariates, so the "
                                                  "errors are a baseline, and say nothing about "
                                                  "what it learned."});
}

static ew_status estimate(const ew_host *host, const void *given, const ew_question *question,
                          const ew_output *output) {
    const ew_split *split = question->model->data->train;
    writer out = {host, question->rows->schema, .output = output};
    probing job = {((const settings *)given)->model.items[0], .seed = question->seed};
    EW_TRY(find_inputs(&out, question->model, &job.inputs));
    for (int64_t h = 0; h < split->hidden_count; h++) {
        job.hidden = split->hidden[h];
        job.errors = EW_NEW(host, double, job.hidden->width);
        const char *metric = words(&out, "%s_mse", job.hidden->name);
        if (!job.errors || out.failed)
            return EW_FAILED;
        EW_TRY(host->parallel(host, job.hidden->width, probe_column, &job));
        double total = 0;
        for (int64_t column = 0; column < job.hidden->width; column++)
            total += job.errors[column];
        if (job.hidden->width > 0)
            EW_TRY(output->metric(
                output, &(ew_metric){sizeof(ew_metric), EW_WITHIN, metric, .value = total}));
    }
    return EW_OK;
}

static ew_status validate(const ew_host *host, const void *given, const ew_data *data) {
    const ew_components model = ((const settings *)given)->model;
    if (model.count != 1)
        return EW_REFUSE(host, "the probe takes one model, and has %ld", (long)model.count);
    if (data->train->hidden_count == 0)
        return EW_REFUSE(host, "this dataset has no hidden values to probe for; remove 'probe'");
    const ew_schema *plain =
        ew_regression_schema(host, data->train->rows->schema, EW_OUTCOME_CONTINUOUS);
    return plain ? ew_models(host)->validate(host, model.items[0], plain) : EW_FAILED;
}

static const ew_estimator vtable = {.size = sizeof vtable,
                                    .traits = EW_ESTIMATOR_NEEDS_MODEL,
                                    .estimate = estimate,
                                    .validate = validate};

EW_PLUGIN(.kind = EW_KIND_ESTIMATOR, .name = "probe",
          .summary = "Looks for a simulation's hidden values in a model's representation",
          .vtable = &vtable, EW_OPTIONS(settings, options))
