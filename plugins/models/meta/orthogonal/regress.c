#include "regress.h"

#include <elsewise/sdk/builder.h>
#include <elsewise/sdk/fits.h>
#include <elsewise/sdk/folds.h>
#include <elsewise/sdk/rows.h>
#include <math.h>

/* From so many rows on, a fit to half of them is good enough. */
enum { FOLDS = 5, MANY_ROWS = 50000 };

enum { SAMPLE_ROWS = 2048 };

ew_status validate_regressors(const ew_host *host, const char *option, ew_components models,
                              int64_t most, const ew_schema *schema, uint32_t target_kind) {
    if (models.count < 1 || models.count > most)
        return EW_REFUSE(host, "'%s' lists %ld models; list at least 1 and at most %ld", option,
                         (long)models.count, (long)most);
    const ew_schema *plain = ew_regression_schema(host, schema, target_kind);
    for (int64_t k = 0; k < models.count; k++)
        EW_TRY(plain ? ew_models(host)->validate(host, models.items[k], plain) : EW_FAILED);
    return EW_OK;
}

ew_status plain_rows(const ew_host *host, const ew_rows *rows, uint32_t target_kind,
                     const double *targets, ew_rows *plain) {
    *plain = ew_rows_slice(rows, 0, rows->count);
    plain->schema = ew_regression_schema(host, rows->schema, target_kind);
    plain->treatments = EW_NEW(host, int32_t, rows->count);
    plain->outcomes = targets;
    plain->doses = plain->instruments = NULL;
    return plain->schema && plain->treatments ? EW_OK : EW_FAILED;
}

ew_status weigh_rows(const ew_host *host, const double *factors, ew_rows *plain) {
    double *weights = EW_NEW(host, double, plain->count), mean = 0;
    if (!weights)
        return EW_FAILED;
    for (int64_t i = 0; i < plain->count; i++)
        mean += (weights[i] = factors[i] * ew_weight_of(plain, i)) / plain->count;
    for (int64_t i = 0; i < plain->count; i++)
        weights[i] /= mean;
    plain->weights = weights;
    return EW_OK;
}

const ew_schema *wider_schema(const ew_host *host, const ew_schema *plain, const char *const *names,
                              int64_t count) {
    const ew_schema *wider;
    ew_feature *features;
    if (!plain || ew_schema_widen(host, plain, count, &wider, &features) != EW_OK)
        return NULL;
    for (int64_t k = 0; k < count; k++)
        features[k].column = names ? names[k] : "(instrument)";
    return wider;
}

ew_status expect_out_of_fold(const ew_host *host, ew_components models, const ew_rows *plain,
                             uint64_t seed, double **expected) {
    int64_t arm, units;
    EW_TRY(ew_smallest_arm(host, plain, &arm, &units));
    if (units < 2)
        return EW_REFUSE(host, "it needs at least two %s, to hold some out",
                         plain->clusters ? "clusters" : "rows");
    ew_fold_job job = {{models.count, 1, {0}}, EW_NEW(host, double, (models.count * plain->count))};
    for (int64_t k = 0; k < models.count; k++)
        job.members.items[k] = models.items[k];
    *expected = EW_NEW(host, double, plain->count);
    if (!job.predictions || !*expected)
        return EW_FAILED;
    const int64_t folds = plain->count >= MANY_ROWS ? 2 : FOLDS;
    ew_blend blend;
    EW_TRY(ew_predict_out_of_fold(host, plain, units < folds ? units : folds, seed, job,
                                  (ew_fold_job){0}));
    EW_TRY(ew_blend_fit(host, plain, models.count, job.predictions, &blend));
    for (int64_t i = 0; i < plain->count; i++)
        (*expected)[i] = ew_blend_apply(&blend, 0, job.predictions + i, plain->count);
    host->release(host, job.predictions);
    return EW_OK;
}

ew_status expect_from(const ew_host *host, const ew_fit *fit, const ew_schema *plain,
                      const ew_rows *rows, double **expected) {
    ew_rows bare = ew_rows_covariates(rows);
    bare.schema = plain;
    *expected = EW_NEW(host, double, rows->count);
    return *expected ? ew_predict_means(host, fit, &bare, 0, *expected) : EW_FAILED;
}

ew_status draw_from(const ew_host *host, const ew_fit *fit, const ew_rows *plain, int64_t draws,
                    uint64_t seed, ew_draws *drawn) {
    const ew_rows bare = ew_rows_covariates(plain);
    const ew_query query = {sizeof query,   .rows = &bare,
                            .asked = 1,     .treatments = EW_NEW(host, int32_t, bare.count),
                            .draws = draws, .seed = seed};
    *drawn = (ew_draws){sizeof *drawn, .mean = EW_NEW(host, double, (bare.count * draws)),
                        .noise = EW_NEW(host, double, (bare.count * draws))};
    return query.treatments && drawn->mean && drawn->noise
               ? ew_models(host)->predict(host, fit, &query, drawn)
               : EW_FAILED;
}

ew_status draw_on_sample(const ew_host *host, const ew_fit *fit, const ew_rows *plain,
                         uint64_t seed, drawn_sample *sample) {
    const int64_t count = plain->count < SAMPLE_ROWS ? plain->count : SAMPLE_ROWS;
    int64_t *picked = sample->picked = EW_NEW(host, int64_t, count);
    for (int64_t i = 0; picked && i < count; i++)
        picked[i] = i * plain->count / count;
    EW_TRY(picked ? ew_rows_select(host, plain, picked, count, &sample->rows) : EW_FAILED);
    return draw_from(host, fit, &sample->rows, SAMPLE_DRAWS, seed, &sample->draws);
}

void release_sample(const ew_host *host, drawn_sample *sample) {
    ew_rows_release(host, &sample->rows);
    host->release(host, sample->picked);
    host->release(host, sample->draws.mean);
    host->release(host, sample->draws.noise);
}

double weighted_average(const ew_rows *rows, const double *values) {
    double sum = 0, total = 0;
    for (int64_t i = 0; i < rows->count; i++) {
        sum += ew_weight_of(rows, i) * values[i];
        total += ew_weight_of(rows, i);
    }
    return sum / total;
}
