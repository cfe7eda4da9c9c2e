#include "run/propensity.h"

#include "base/scope.h"
#include "host/fits.h"
#include "run/blocks.h"

#include <elsewise/sdk/random.h>

struct propensity_model {
    const ew_schema *schema; /* of the regressions */
    int64_t arms, first;     /* arms from `first` have a fit */
    ew_fit **fits;
};

const ew_schema *regression_schema(const ew_host *host, const ew_schema *schema,
                                   uint32_t outcome_kind) {
    static const char *const only_arm[] = {"all"};
    ew_schema *plain = NEW(host, ew_schema, 1);
    *plain = (ew_schema){.size = sizeof *plain,
                         .feature_stride = schema->feature_stride,
                         .feature_count = schema->feature_count,
                         .features = schema->features,
                         .image_height = schema->image_height,
                         .image_width = schema->image_width,
                         .image_channels = schema->image_channels,
                         .treatment_count = 1,
                         .treatment_names = only_arm,
                         .treatment_column = "arm",
                         .outcome_kind = outcome_kind,
                         .outcome_column = "target"};
    return plain;
}

static propensity_model *new_model(const ew_host *host, const ew_schema *schema) {
    propensity_model *fitted = NEW(host, propensity_model, 1);
    *fitted = (propensity_model){.schema = regression_schema(host, schema, EW_OUTCOME_BINARY),
                                 .arms = schema->treatment_count,
                                 .first = schema->treatment_count == 2,
                                 .fits = NEW(host, ew_fit *, schema->treatment_count)};
    return fitted;
}

typedef struct {
    propensity_model *fitted;
    const ew_component *model;
    const ew_rows *rows;
    uint64_t seed;
} fitting;

static ew_status fit_arm(const ew_host *host, void *context, int64_t index) {
    const fitting *job = context;
    const int64_t arm = job->fitted->first + index;
    ew_rows rows = *job->rows;
    double *in_arm = NEW(host, double, rows.count);
    for (int64_t i = 0; i < rows.count; i++)
        in_arm[i] = rows.treatments[i] == arm;
    rows.schema = job->fitted->schema;
    rows.treatments = NEW(host, int32_t, rows.count);
    rows.outcomes = in_arm;
    const ew_status status = host_models.fit(host, job->model, &rows, ew_seed_part(job->seed, arm),
                                             &job->fitted->fits[arm]);
    host->release(host, rows.treatments);
    host->release(host, in_arm);
    return status;
}

ew_status propensity_fit(const ew_host *host, const ew_component *model, const ew_rows *rows,
                         uint64_t seed, const propensity_model **fitted) {
    fitting job = {
        .fitted = new_model(host, rows->schema), .model = model, .rows = rows, .seed = seed};
    *fitted = job.fitted;
    TRY_AT(host, host->parallel(host, job.fitted->arms - job.fitted->first, fit_arm, &job),
           "the propensity model");
    return EW_OK;
}

ew_status propensity_predict(const ew_host *host, const propensity_model *fitted,
                             const ew_rows *rows, double *probabilities) {
    const int64_t arms = fitted->arms;
    ew_rows plain = *rows;
    plain.schema = fitted->schema;
    double *in_arm = NEW(host, double, rows->count);
    for (int64_t arm = fitted->first; arm < arms; arm++) {
        EW_TRY(predict_means(host, fitted->fits[arm], &plain, 0, in_arm));
        for (int64_t i = 0; i < rows->count; i++)
            probabilities[i * arms + arm] = in_arm[i];
    }
    host->release(host, in_arm);
    for (double *row = probabilities; row < probabilities + rows->count * arms; row += arms) {
        if (fitted->first)
            row[0] = 1 - row[1];
        double total = 0;
        for (int64_t arm = 0; arm < arms; arm++)
            total += row[arm];
        for (int64_t arm = 0; arm < arms; arm++)
            row[arm] = total > 0 ? row[arm] / total : 1.0 / arms;
    }
    return EW_OK;
}

ew_status propensity_save(const ew_host *host, const propensity_model *fitted,
                          const ew_archive *archive) {
    for (long arm = fitted->first; arm < fitted->arms; arm++)
        EW_TRY(host_models.save(host, fitted->fits[arm], archive,
                                scope_format(host, "propensity%ld", arm)));
    return EW_OK;
}

ew_status propensity_load(const ew_host *host, const ew_component *model, const ew_schema *schema,
                          const ew_archive *archive, const propensity_model **result) {
    propensity_model *fitted = new_model(host, schema);
    *result = fitted;
    for (long arm = fitted->first; arm < fitted->arms; arm++)
        EW_TRY(host_models.load(host, model, fitted->schema, archive,
                                scope_format(host, "propensity%ld", arm), &fitted->fits[arm]));
    return EW_OK;
}
