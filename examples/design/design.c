/* A design to copy: a difference in differences from one row a person. Each row has its outcome
 * from before the treatment too, in a column that this plugin names for itself:
 *
 *     effect = mean(outcome - before | treated) - mean(outcome - before | control)
 *
 * pipeline.yaml says how to build and run it. */
#include <elsewise/estimator.h>
#include <elsewise/sdk/inference.h>
#include <math.h>

typedef struct {
    const char *before;
} settings;

/* The host keeps this column out of the covariates, and `init` takes it as --before. */
static const ew_option options[] = {
    {"before", EW_COLUMN(settings, before), .required = 1,
     .help = "The outcome's value before anyone was treated"},
};

static ew_status validate(const ew_host *host, const void *given, const ew_data *data) {
    const ew_role_column *before = ew_column_named(data->train, ((const settings *)given)->before);
    const ew_schema *schema = data->train->rows->schema;
    if (schema->treatment_kind != EW_TREATMENT_ARMS || schema->treatment_count != 2)
        return EW_REFUSE(host, "it serves two arms");
    return before->kind == EW_VALUES_NUMBERS
               ? EW_OK
               : EW_REFUSE(host, "column '%s' must hold numbers", before->name);
}

static ew_status estimate(const ew_host *host, const void *given, const ew_question *question,
                          const ew_output *output) {
    const ew_rows *rows = question->rows;
    const double *before =
        ew_column_named(question->data->train, ((const settings *)given)->before)->values;
    ew_sampling sample;
    EW_TRY(ew_sampling_of(host, rows, &sample));
    double *gains = EW_NEW(host, double, rows->count),
           *shifts = EW_NEW(host, double, 2 * sample.cluster_limit);
    if (!gains || !shifts)
        return EW_FAILED;

    /* A row whose score is NAN takes no part: the other arm's, and any without an earlier value. */
    ew_estimated_mean arms[2];
    for (int arm = 0; arm < 2; arm++) {
        for (int64_t i = 0; i < rows->count; i++)
            gains[i] = rows->treatments[i] == arm ? rows->outcomes[i] - before[i] : NAN;
        arms[arm] = ew_mean_with_shifts(&sample, gains, shifts + arm * sample.cluster_limit);
        if (arms[arm].rows == 0)
            return EW_REFUSE(host, "nobody in arm '%s' has an earlier value",
                             rows->schema->treatment_names[arm]);
    }
    for (int64_t k = 0; k < sample.cluster_limit; k++)
        shifts[k] -= shifts[sample.cluster_limit + k];
    const ew_estimated_mean difference = {.value = arms[1].value - arms[0].value,
                                          .standard_error =
                                              sqrt(ew_variance_of_shifts(&sample, shifts)),
                                          .degrees = fmin(arms[0].degrees, arms[1].degrees)};

    ew_estimate effect = ew_interval_of(difference, question->level);
    effect.quantity = "effect";
    effect.treatment = rows->schema->treatment_names[1];
    effect.method = "Difference in gains";
    EW_TRY(output->estimate(output, &effect));
    const ew_finding assumption = {
        .size = sizeof assumption,
        .topic = EW_TOPIC_ASSUMPTION,
        .headline = "Parallel trends.",
        .text = "Without the treatment, both arms would have gained the same on average. The "
                "effect is that on the treated."};
    return output->finding(output, &assumption);
}

/* It uses no covariates, so the report must list none. */
static ew_status prepare(const ew_host *host, const void *given, const ew_setting **list,
                         int64_t *count) {
    static const ew_setting none = {.option = "covariates"};
    (void)host, (void)given;
    *list = &none;
    *count = 1;
    return EW_OK;
}

/* As the design, it gives the answer, and the defaults that adjust for covariates stand down. */
static const ew_estimator vtable = {
    .size = sizeof vtable,
    .traits = EW_ESTIMATOR_DESIGN | EW_SAMPLING_TRAITS,
    .estimate = estimate,
    .validate = validate,
    .prepare = prepare,
};

EW_PLUGIN(.kind = EW_KIND_ESTIMATOR, .name = "gains",
          .summary = "The effect on the treated, from each person's gain since before",
          .vtable = &vtable, EW_OPTIONS(settings, options))
