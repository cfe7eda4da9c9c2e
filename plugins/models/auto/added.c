/* People are often treated for what they risk or stand to gain. So what decides the treatment may
 * well shape the outcome or the effect too, and the treatment shows it far more clearly (Hahn,
 * Murray and Carvalho 2020). No outcome is read here, so one fit serves all members and folds. */
#include "added.h"

#include "propensity.h"

#include <elsewise/sdk/builder.h>
#include <elsewise/sdk/memory.h>
#include <elsewise/sdk/rows.h>
#include <math.h>
#include <string.h>

enum { MOST_ARMS = 5, LEAST_ARM_ROWS = 30, SAMPLE_ROWS = 8192, BLOCK_ROWS = 8192 };

/* The members can form a logistic propensity themselves. Another must add this to its log
 * likelihood, which is more than fitting noise would. */
static const double least_gain = 6;

static const double least_chance = 0.005;

static int suits(const ew_rows *rows) {
    const ew_schema *schema = rows->schema;
    if (schema->treatment_kind != EW_TREATMENT_ARMS || schema->treatment_count < 2 ||
        schema->treatment_count > MOST_ARMS || schema->image_height || !schema->feature_count)
        return 0;
    int64_t sizes[MOST_ARMS] = {0}, large = 0;
    for (int64_t row = 0; row < rows->count; row++)
        large += ++sizes[rows->treatments[row]] == LEAST_ARM_ROWS;
    return large == schema->treatment_count;
}

/* There is one more feature for each arm but the control. */
static ew_status widen_schema(const ew_host *host, const ew_schema *given, added_features *added) {
    ew_feature *features;
    EW_TRY(ew_schema_widen(host, given, given->treatment_count - 1, &added->schema, &features));
    for (int64_t k = 0; k < given->treatment_count - 1; k++)
        features[k].column = "(propensity)";
    return EW_OK;
}

static ew_status gain_over_logistic(const ew_host *host, const ew_propensity *fit,
                                    const ew_rows *rows, double *gain) {
    const int64_t arms = rows->schema->treatment_count;
    double *flexible = EW_NEW(host, double, 2 * arms * rows->count);
    if (!flexible)
        return EW_FAILED;
    double *logistic = flexible + arms * rows->count;
    EW_TRY(ew_propensity_predict(host, fit, rows, flexible));
    EW_TRY(estimate_propensities(host, rows, logistic));
    *gain = 0;
    for (int64_t row = 0; row < rows->count; row++) {
        const int32_t arm = rows->treatments[row];
        *gain += log(fmax(flexible[row * arms + arm], least_chance) /
                     fmax(logistic[arm * rows->count + row], least_chance));
    }
    host->release(host, flexible);
    return EW_OK;
}

ew_status fit_features(const ew_host *host, const ew_component *model, const ew_rows *rows,
                       uint64_t seed, added_features *added) {
    *added = (added_features){.schema = rows->schema};
    if (!model || !suits(rows))
        return EW_OK;
    ew_rows unweighted = ew_rows_slice(rows, 0, rows->count), sample;
    unweighted.weights = NULL;
    int64_t *order = EW_NEW(host, int64_t, rows->count);
    EW_TRY(order ? ew_rows_stratify(host, &unweighted, seed, order) : EW_FAILED);
    EW_TRY(ew_rows_select(host, &unweighted, order, fmin(rows->count, SAMPLE_ROWS), &sample));
    const ew_propensity *fit;
    double gain;
    EW_TRY(ew_propensity_fit(host, model, &sample, seed, &fit));
    EW_TRY(gain_over_logistic(host, fit, &sample, &gain));
    ew_rows_release(host, &sample);
    host->release(host, order);
    if (gain < least_gain) {
        ew_propensity_discard(host, fit);
        return EW_OK;
    }
    added->fit = fit;
    return widen_schema(host, rows->schema, added);
}

typedef struct {
    const added_features *added;
    const ew_rows *rows;
    float *covariates;
} widening;

/* Each new feature is an arm's log odds against the control. */
static ew_status widen_block(const ew_host *host, void *context, int64_t block) {
    const widening *job = context;
    const int64_t first = block * BLOCK_ROWS, arms = job->rows->schema->treatment_count;
    const int64_t own = job->rows->schema->feature_count, width = own + arms - 1;
    const ew_rows rows =
        ew_rows_slice(job->rows, first, fmin(BLOCK_ROWS, job->rows->count - first));
    double *chances = EW_NEW(host, double, rows.count *arms);
    EW_TRY(chances ? ew_propensity_predict(host, job->added->fit, &rows, chances) : EW_FAILED);
    for (int64_t row = 0; row < rows.count; row++) {
        float *features = job->covariates + (first + row) * width;
        memcpy(features, rows.covariates + row * own, own * sizeof(float));
        for (int64_t arm = 1; arm < arms; arm++)
            features[own + arm - 1] = (float)log(fmax(chances[row * arms + arm], least_chance) /
                                                 fmax(chances[row * arms], least_chance));
    }
    host->release(host, chances);
    return EW_OK;
}

ew_status add_features(const ew_host *host, const added_features *added, const ew_rows *rows,
                       ew_rows *wide) {
    *wide = ew_rows_slice(rows, 0, rows->count);
    if (!added->fit)
        return EW_OK;
    widening job = {added, rows, EW_NEW(host, float, rows->count * added->schema->feature_count)};
    if (!job.covariates)
        return EW_FAILED;
    wide->schema = added->schema;
    wide->covariates = job.covariates;
    return host->parallel(host, (rows->count + BLOCK_ROWS - 1) / BLOCK_ROWS, widen_block, &job);
}

ew_status save_features(const ew_host *host, const added_features *added,
                        const ew_archive *archive) {
    if (!added->fit)
        return EW_OK;
    EW_TRY(archive->write(archive, "widened", EW_I64, 1, &added->schema->feature_count));
    return ew_propensity_save(host, added->fit, archive);
}

ew_status load_features(const ew_host *host, const ew_component *model, const ew_schema *schema,
                        const ew_archive *archive, added_features *added) {
    *added = (added_features){.schema = schema};
    if (archive->count(archive, "widened") < 0)
        return EW_OK;
    if (!model)
        return ew_refuse_damaged(host, "auto model");
    EW_TRY(ew_propensity_load(host, model, schema, archive, &added->fit));
    return widen_schema(host, schema, added);
}
