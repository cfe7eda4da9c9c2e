#include <elsewise/sdk/fits.h>

#include <elsewise/sdk/random.h>
#include <elsewise/sdk/rows.h>

enum { BLOCK_ROWS = 256 };

const ew_schema *ew_regression_schema(const ew_host *host, const ew_schema *schema,
                                      uint32_t outcome_kind) {
    static const char *const only_arm[] = {"all"};
    ew_schema *plain = EW_NEW(host, ew_schema, 1);
    if (!plain)
        return NULL;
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

typedef struct {
    const ew_fit *fit;
    const ew_rows *rows;
    const int32_t *every_arm; /* for a full block */
    uint64_t seed;
    double *means;
} mean_request;

static ew_status predict_block(const ew_host *host, void *context, int64_t block) {
    const mean_request *request = context;
    const int64_t first = block * BLOCK_ROWS, left = request->rows->count - first;
    const int64_t arms = request->rows->schema->treatment_count;
    const ew_rows part = ew_rows_slice(request->rows, first, left < BLOCK_ROWS ? left : BLOCK_ROWS);
    const ew_rows bare = ew_rows_covariates(&part);
    const ew_query query = {.size = sizeof query,
                            .rows = &bare,
                            .asked = arms,
                            .treatments = request->every_arm,
                            .draws = 1,
                            .seed = request->seed};
    const ew_draws draws = {.size = sizeof draws,
                            .mean = request->means + first * arms,
                            .noise = EW_NEW(host, double, (part.count * arms))};
    EW_TRY(draws.noise ? ew_models(host)->predict(host, request->fit, &query, &draws) : EW_FAILED);
    host->release(host, draws.noise);
    return EW_OK;
}

ew_status ew_predict_means(const ew_host *host, const ew_fit *fit, const ew_rows *rows,
                           uint64_t seed, double *means) {
    const int64_t arms = rows->schema->treatment_count;
    int32_t *every_arm = EW_NEW(host, int32_t, (BLOCK_ROWS * arms));
    if (!every_arm)
        return EW_FAILED;
    for (int64_t i = 0; i < BLOCK_ROWS * arms; i++)
        every_arm[i] = (int32_t)(i % arms);
    for (int64_t i = 0; i < rows->count * arms; i++)
        means[i] = 0; /* a model may count on empty buffers */
    mean_request request = {fit, rows, every_arm, seed, means};
    EW_TRY(
        host->parallel(host, (rows->count + BLOCK_ROWS - 1) / BLOCK_ROWS, predict_block, &request));
    host->release(host, every_arm);
    return EW_OK;
}

struct ew_propensity {
    const ew_schema *schema; /* of the regressions */
    int64_t arms, first;     /* arms from `first` have a fit */
    ew_fit **fits;
};

static ew_propensity *new_propensity(const ew_host *host, const ew_schema *schema) {
    ew_propensity *fitted = EW_NEW(host, ew_propensity, 1);
    if (!fitted)
        return NULL;
    *fitted = (ew_propensity){.schema = ew_regression_schema(host, schema, EW_OUTCOME_BINARY),
                              .arms = schema->treatment_count,
                              .first = schema->treatment_count == 2,
                              .fits = EW_NEW(host, ew_fit *, schema->treatment_count)};
    return fitted->schema && fitted->fits ? fitted : NULL;
}

typedef struct {
    ew_propensity *fitted;
    const ew_component *model;
    const ew_rows *rows;
    uint64_t seed;
} fitting;

static ew_status fit_arm(const ew_host *host, void *context, int64_t index) {
    const fitting *job = context;
    const int64_t arm = job->fitted->first + index;
    ew_rows rows = ew_rows_slice(job->rows, 0, job->rows->count);
    double *in_arm = EW_NEW(host, double, rows.count);
    const int32_t *no_treatment = EW_NEW(host, int32_t, rows.count);
    if (!in_arm || !no_treatment)
        return EW_FAILED;
    for (int64_t i = 0; i < rows.count; i++)
        in_arm[i] = rows.treatments[i] == arm;
    rows.schema = job->fitted->schema;
    rows.treatments = no_treatment;
    rows.outcomes = in_arm;
    EW_TRY(ew_models(host)->fit(host, job->model, &rows, ew_seed_part(job->seed, arm),
                                &job->fitted->fits[arm]));
    host->release(host, no_treatment);
    host->release(host, in_arm);
    return EW_OK;
}

ew_status ew_propensity_fit(const ew_host *host, const ew_component *model, const ew_rows *rows,
                            uint64_t seed, const ew_propensity **fitted) {
    fitting job = {new_propensity(host, rows->schema), model, rows, seed};
    *fitted = job.fitted;
    return job.fitted ? host->parallel(host, job.fitted->arms - job.fitted->first, fit_arm, &job)
                      : EW_FAILED;
}

ew_status ew_propensity_predict(const ew_host *host, const ew_propensity *fitted,
                                const ew_rows *rows, double *probabilities) {
    const int64_t arms = fitted->arms;
    ew_rows plain = ew_rows_covariates(rows);
    plain.schema = fitted->schema;
    double *in_arm = EW_NEW(host, double, rows->count);
    if (!in_arm)
        return EW_FAILED;
    for (int64_t arm = fitted->first; arm < arms; arm++) {
        EW_TRY(ew_predict_means(host, fitted->fits[arm], &plain, 0, in_arm));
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

void ew_propensity_discard(const ew_host *host, const ew_propensity *fitted) {
    for (int64_t arm = fitted->first; arm < fitted->arms; arm++)
        ew_models(host)->discard(host, fitted->fits[arm]);
}

typedef struct {
    char text[32];
} part_name;

static part_name name_for(int64_t arm) {
    part_name name;
    snprintf(name.text, sizeof name.text, "propensity%ld", (long)arm);
    return name;
}

ew_status ew_propensity_save(const ew_host *host, const ew_propensity *fitted,
                             const ew_archive *archive) {
    for (int64_t arm = fitted->first; arm < fitted->arms; arm++)
        EW_TRY(ew_models(host)->save(host, fitted->fits[arm], archive, name_for(arm).text));
    return EW_OK;
}

ew_status ew_propensity_load(const ew_host *host, const ew_component *model,
                             const ew_schema *schema, const ew_archive *archive,
                             const ew_propensity **fitted) {
    ew_propensity *loaded = new_propensity(host, schema);
    if (!loaded)
        return EW_FAILED;
    *fitted = loaded;
    for (int64_t arm = loaded->first; arm < loaded->arms; arm++)
        EW_TRY(ew_models(host)->load(host, model, loaded->schema, archive, name_for(arm).text,
                                     &loaded->fits[arm]));
    return EW_OK;
}
