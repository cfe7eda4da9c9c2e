#include "surface.h"

#include <elsewise/sdk/inference.h>

#include <elsewise/sdk/fits.h>
#include <elsewise/sdk/folds.h>
#include <elsewise/sdk/random.h>
#include <elsewise/sdk/rows.h>
#include <string.h>

enum { DOSE_FEATURES = 2 };

typedef struct {
    const ew_helpers *helpers;
    const dose_scale *scale;
    uint64_t seed;
    ew_schema schema;
    ew_rows rows; /* with the dose among their features */
    outcome_surface *surface;
} fitting;

/* Its rank as well as its amount, so that a line in either suits a skewed dose. */
static void encode_dose(const dose_scale *scale, double dose, float *features) {
    const places held = places_of(scale, dose);
    const double range = scale->doses[scale->count - 1] - scale->doses[0];
    features[0] = (float)((dose - dose_quantile(scale, 0.5)) / range);
    features[1] = (float)((double)(held.first + held.end) / 2 / scale->count);
}

static ew_status add_dose(const ew_host *host, const ew_question *question, fitting *job) {
    const ew_rows *rows = question->rows;
    const int64_t known = rows->schema->feature_count, width = known + DOSE_FEATURES;
    const ew_schema *plain = ew_regression_schema(host, rows->schema, rows->schema->outcome_kind);
    ew_feature *features = EW_NEW(host, ew_feature, width);
    float *values = EW_NEW(host, float, (rows->count * width));
    if (!plain || !features || !values)
        return EW_FAILED;
    for (int64_t j = 0; j < width; j++)
        features[j] = j < known ? *ew_feature_at(plain, j)
                                : (ew_feature){.column = j > known ? "dose's rank" : "dose"};
    job->schema = *plain;
    job->schema.features = features;
    job->schema.feature_stride = sizeof *features;
    job->schema.feature_count = width;
    job->schema.image_height = job->schema.image_width = job->schema.image_channels = 0;
    for (int64_t i = 0; i < rows->count; i++) {
        memcpy(values + i * width, rows->covariates + i * known, known * sizeof *values);
        encode_dose(job->scale, question->data->train->dose[i], values + i * width + known);
    }
    job->rows = ew_rows_slice(rows, 0, rows->count);
    job->rows.schema = &job->schema;
    job->rows.covariates = values;
    return EW_OK;
}

static ew_status predict_knots(const ew_host *host, void *context, int64_t fold,
                               const ew_rows *training, const ew_rows *held_out, double *expected) {
    const fitting *job = context;
    const outcome_surface *surface = job->surface;
    const int64_t width = job->schema.feature_count;
    ew_fit *fit;
    double *means = EW_NEW(host, double, held_out->count);
    if (!means)
        return EW_FAILED;
    EW_TRY(ew_models(host)->fit(host, job->helpers->outcome_model, training,
                                ew_seed_part(job->seed, 1 + fold), &fit));
    for (int64_t knot = 0; knot < surface->knot_count; knot++) {
        float dose[DOSE_FEATURES];
        encode_dose(job->scale, surface->knots[knot], dose);
        for (int64_t i = 0; i < held_out->count; i++)
            memcpy((float *)held_out->covariates + (i + 1) * width - DOSE_FEATURES, dose,
                   sizeof dose);
        EW_TRY(ew_predict_means(host, fit, held_out, job->seed, means));
        for (int64_t i = 0; i < held_out->count; i++)
            expected[i * surface->knot_count + knot] = means[i];
    }
    ew_models(host)->discard(host, fit);
    host->release(host, means);
    return EW_OK;
}

/* At quantiles, which crowd towards the ends, where doses lie far apart. */
static void place_knots(const dose_scale *scale, outcome_surface *surface) {
    for (int k = 0; k < MOST_KNOTS; k++) {
        const double knot = dose_quantile(scale, (1 - cos(M_PI * k / (MOST_KNOTS - 1))) / 2);
        if (k == 0 || knot > surface->knots[surface->knot_count - 1])
            surface->knots[surface->knot_count++] = knot;
    }
}

ew_status fit_surface(const ew_host *host, const ew_question *question, const ew_helpers *helpers,
                      const dose_scale *scale, outcome_surface *surface) {
    const int64_t count = scale->count;
    *surface = (outcome_surface){0};
    place_knots(scale, surface);
    surface->expected = EW_NEW(host, double, (count * surface->knot_count));
    fitting job = {helpers, scale, ew_seed_part(question->seed, 1), .surface = surface};
    ew_folds folds;
    EW_TRY(surface->expected ? add_dose(host, question, &job) : EW_FAILED);
    EW_TRY(ew_folds_new(host, &job.rows, helpers->fold_count, ew_seed_part(job.seed, 0), &folds));
    folds.wraps = 1;
    EW_TRY(ew_cross_fit(host, &folds, predict_knots, &job, surface->knot_count, surface->expected));
    host->release(host, job.rows.covariates);

    double total = 0;
    for (int64_t i = 0; i < count; i++)
        total += ew_weight_of(question->rows, i);
    for (int64_t i = 0; i < count; i++)
        for (int64_t knot = 0; knot < surface->knot_count; knot++)
            surface->means[knot] += ew_weight_of(question->rows, i) / total *
                                    surface->expected[i * surface->knot_count + knot];
    return EW_OK;
}

static double between_knots(const outcome_surface *surface, const double *values, double dose) {
    const double *knots = surface->knots;
    const int64_t left = ew_count_below(knots + 1, surface->knot_count - 2, dose);
    const double share = (dose - knots[left]) / (knots[left + 1] - knots[left]);
    return values[left] + share * (values[left + 1] - values[left]);
}

double excess_at(const outcome_surface *surface, double dose, int64_t row) {
    return between_knots(surface, surface->expected + row * surface->knot_count, dose) -
           between_knots(surface, surface->means, dose);
}
