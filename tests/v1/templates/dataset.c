/* A dataset to copy: a simulated clinic, where the sicker patients get the drug more often and gain
 * more from it. pipeline.yaml says how to build and run it. */
#include <elsewise/dataset.h>
#include <elsewise/sdk/random.h>
#include <math.h>

typedef struct {
    int64_t rows;
    double confounding;
} settings;

static const ew_option options[] = {
    {"rows", EW_INTEGER(settings, rows), .fallback = "1000", .low = 10, .high = 1e7,
     .help = "Patients to train on, and as many again to test on"},
    {"confounding", EW_REAL(settings, confounding), .fallback = "1.5", .low = 0, .high = 10,
     .help = "How strongly severity decides who is treated; 0 is a randomised trial"},
};

enum { SEVERITY, SMOKER, FEATURES };
enum { PLACEBO, DRUG, ARMS };

static const ew_feature features[FEATURES] = {
    [SEVERITY] = {.column = "severity", .kind = EW_FEATURE_NUMBER},
    [SMOKER] = {.column = "smoker", .kind = EW_FEATURE_FLAG},
};

static const char *const arm_names[ARMS] = {[PLACEBO] = "placebo", [DRUG] = "drug"};

static const ew_schema schema = {
    .size = sizeof schema,
    .feature_stride = sizeof *features,
    .feature_count = FEATURES,
    .features = features,
    .treatment_kind = EW_TREATMENT_ARMS,
    .treatment_count = ARMS,
    .treatment_names = arm_names,
    .treatment_column = "treatment",
    .outcome_kind = EW_OUTCOME_CONTINUOUS,
    .outcome_column = "health",
};

/* NULL if there is no memory. The host frees all of it with the data. */
static const ew_split *draw_patients(const ew_host *host, const settings *chosen,
                                     ew_random *random) {
    const int64_t count = chosen->rows;
    float *covariates = EW_NEW(host, float, (count * FEATURES));
    int32_t *treatments = EW_NEW(host, int32_t, count);
    double *outcomes = EW_NEW(host, double, count), *truth = EW_NEW(host, double, (count * ARMS));
    ew_rows *rows = EW_NEW(host, ew_rows, 1);
    ew_split *split = EW_NEW(host, ew_split, 1);
    if (!covariates || !treatments || !outcomes || !truth || !rows || !split)
        return NULL;

    for (int64_t i = 0; i < count; i++) {
        float *patient = covariates + i * FEATURES;
        double *expected = truth + i * ARMS; /* for the metrics; no model sees it */
        patient[SEVERITY] = (float)ew_random_normal(random);
        patient[SMOKER] = ew_random_uniform(random) < 0.3;
        expected[PLACEBO] = 5 - patient[SEVERITY] - patient[SMOKER];
        expected[DRUG] = expected[PLACEBO] + 0.5 + tanhf(patient[SEVERITY]);
        const double propensity = 1 / (1 + exp(-chosen->confounding * patient[SEVERITY]));
        treatments[i] = ew_random_uniform(random) < propensity ? DRUG : PLACEBO;
        outcomes[i] = expected[treatments[i]] + 0.5 * ew_random_normal(random);
    }
    *rows = (ew_rows){.size = sizeof *rows,
                      .schema = &schema,
                      .count = count,
                      .covariates = covariates,
                      .treatments = treatments,
                      .outcomes = outcomes};
    *split = (ew_split){.size = sizeof *split, .rows = rows, .truth = truth};
    return split;
}

static ew_status load(const ew_host *host, const void *chosen, const ew_replicate *replicate,
                      const ew_data **result) {
    ew_random random = ew_random_from(replicate->seed);
    ew_data *data = EW_NEW(host, ew_data, 1);
    if (!data)
        return EW_FAILED;
    data->size = sizeof *data;
    data->train = draw_patients(host, chosen, &random);
    data->test = draw_patients(host, chosen, &random);
    *result = data;
    return data->train && data->test ? EW_OK : EW_FAILED;
}

static const ew_dataset vtable = {.size = sizeof vtable, .load = load};

EW_PLUGIN(.kind = EW_KIND_DATASET, .name = "clinic",
          .summary = "A simulated clinic that treats its sicker patients more often",
          .vtable = &vtable, EW_OPTIONS(settings, options))
