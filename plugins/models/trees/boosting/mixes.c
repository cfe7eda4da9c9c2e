#include "mixes.h"

#include <elsewise/sdk/regression.h>
#include <elsewise/sdk/rows.h>
#include <elsewise/sdk/statistics.h>
#include <math.h>
#include <stdbool.h>

enum { FEWEST_ROWS = 150, MOST_ROWS = 4096, MOST_DUMMIES = 8 };

/* The deviance that a mix must explain. Uneven noise overstates that of a continuous outcome. */
static const double BINARY_GAIN = 20, CONTINUOUS_GAIN = 45;

typedef struct {
    ew_rows rows;
    int64_t dummies, width, stride;
    float *roots, *outcomes; /* the latter are standardised, and then become residuals */
    float *scores;           /* mixed features x stride */
} sample;

static float score_of(const mix_list *mixes, const float *row, int64_t k) {
    return within_reach((row[mixes->features[k]] - mixes->centres[k]) / mixes->scales[k]);
}

typedef struct {
    double centre, scale;
    double strength; /* how far the outcome goes with it, or with its square; -1 for a flag */
} feature_summary;

static feature_summary summarise(const sample *from, int64_t feature) {
    const int64_t count = from->rows.count, stride = from->rows.schema->feature_count;
    const float *values = from->rows.covariates + feature;
    double sum = 0, squares = 0, slope = 0, curve = 0;
    float other = values[0];
    bool graded = false;
    for (int64_t i = 0; i < count; i++) {
        const float x = values[i * stride];
        other = other == values[0] ? x : other;
        graded |= (x != values[0]) & (x != other);
        sum += x - values[0];
        squares += (double)(x - values[0]) * (x - values[0]);
    }
    const double centre = values[0] + sum / count;
    const double scale = sqrt(squares / count - (sum / count) * (sum / count));
    if (!graded || !((float)scale > 0) || !isfinite((float)scale))
        return (feature_summary){.strength = -1};
    for (int64_t i = 0; i < count; i++) {
        const float score = within_reach((float)((values[i * stride] - centre) * (1 / scale)));
        const float product = from->roots[i] * from->roots[i] * from->outcomes[i] * score;
        slope += product;
        curve += product * score;
    }
    return (feature_summary){centre, scale, slope * slope + curve * curve / 2};
}

static ew_status choose_features(const ew_host *host, const sample *from, mix_list *mixes) {
    const int64_t count = from->rows.schema->feature_count;
    feature_summary *summaries = EW_NEW(host, feature_summary, count);
    ew_ranked *order = EW_NEW(host, ew_ranked, count);
    if (!summaries || !order)
        return EW_FAILED;
    for (int64_t j = 0; j < count; j++) {
        summaries[j] = summarise(from, j);
        order[j] = (ew_ranked){summaries[j].strength, j};
    }
    ew_sort_ranked(order, count);
    for (int64_t k = 0; k < count && k < MOST_MIXED && order[k].key >= 0; k++, mixes->width++) {
        mixes->features[k] = (int32_t)order[k].index;
        mixes->centres[k] = (float)summaries[order[k].index].centre;
        mixes->scales[k] = (float)summaries[order[k].index].scale;
    }
    host->release(host, summaries);
    host->release(host, order);
    return EW_OK;
}

static double linear_row(void *context, int64_t row, double *design, double *target) {
    const sample *from = context;
    const ew_schema *schema = from->rows.schema;
    const int32_t *treatment = from->rows.treatments + row * ew_treatment_width(schema);
    for (int64_t k = 0; k < from->width; k++)
        design[k] = from->scores[k * from->stride + row];
    design[from->width] = 1;
    for (int64_t d = 0; d < from->dummies; d++)
        design[from->width + 1 + d] = ew_dummy_of(schema, treatment, d);
    *target = from->outcomes[row];
    return from->roots[row] * from->roots[row];
}

/* Takes a linear fit from the outcomes, and pursues what is left. */
static ew_status pursue_residuals(const ew_host *host, sample *from, mix_list *mixes) {
    const int64_t count = from->rows.count, width = from->width + 1 + from->dummies;
    double penalties[MOST_MIXED + 1 + MOST_DUMMIES], design[EW_COUNT(penalties)];
    for (int64_t k = 0; k < width; k++)
        penalties[k] = 1;
    ew_regression line;
    EW_TRY(ew_regression_fit(
        host, &(ew_regression_problem){count, width, 0, penalties, linear_row, from}, &line));
    for (int64_t i = 0; i < count; i++) {
        double residual;
        linear_row(from, i, design, &residual);
        for (int64_t k = 0; k < width; k++)
            residual -= line.coefficients[k] * design[k];
        /* A mix could be turned to single out a few outliers. */
        from->outcomes[i] = (float)fmax(fmin(residual, REACH * line.noise), -REACH * line.noise);
    }
    float slopes[MOST_MIXED];
    for (int64_t k = 0; k < from->width; k++)
        slopes[k] = (float)line.coefficients[k];
    const bool binary = from->rows.schema->outcome_kind == EW_OUTCOME_BINARY;
    const pursuit_data data = {from->stride,   from->width,
                               from->scores,   from->roots,
                               from->outcomes, binary ? BINARY_GAIN : CONTINUOUS_GAIN};
    EW_TRY(pursue(host, &data, slopes, mixes->slopes, &mixes->count));
    host->release(host, line.coefficients);
    host->release(host, line.factor);
    return EW_OK;
}

ew_status mixes_fit(const ew_host *host, const ew_rows *rows, const int64_t *order,
                    mix_list *mixes) {
    const int64_t count = rows->count < MOST_ROWS ? rows->count : MOST_ROWS;
    const int64_t dummies = ew_dummy_count(rows->schema);
    if (count < FEWEST_ROWS)
        return EW_OK;
    const int64_t stride = (count + PURSUIT_BLOCK - 1) / PURSUIT_BLOCK * PURSUIT_BLOCK;
    sample from = {.dummies = dummies <= MOST_DUMMIES ? dummies : 0,
                   .stride = stride,
                   .roots = EW_NEW(host, float, (2 + MOST_MIXED) * stride)};
    EW_TRY(from.roots ? ew_rows_select(host, rows, order, count, &from.rows) : EW_FAILED);
    from.outcomes = from.roots + stride;
    from.scores = from.outcomes + stride;
    const ew_sample_mean mean = ew_mean_of(from.rows.outcomes, count);
    const double spread = mean.standard_error * sqrt((double)count);
    const double weight_scale = ew_weight_scale(from.rows.weights, count);
    for (int64_t i = 0; spread > 0 && i < count; i++) {
        from.roots[i] = (float)sqrt(weight_scale * ew_weight_of(&from.rows, i));
        from.outcomes[i] = (float)((from.rows.outcomes[i] - mean.mean) / spread);
    }
    EW_TRY(choose_features(host, &from, mixes));
    from.width = mixes->width;
    for (int64_t i = 0; i < count; i++)
        for (int64_t k = 0; k < from.width; k++)
            from.scores[k * stride + i] =
                score_of(mixes, from.rows.covariates + i * rows->schema->feature_count, k);
    if (spread > 0 && from.width > 1)
        EW_TRY(pursue_residuals(host, &from, mixes));
    ew_rows_release(host, &from.rows);
    host->release(host, from.roots);
    return EW_OK;
}

float *mixes_of(const ew_host *host, const mix_list *mixes, const ew_rows *rows) {
    float *values = EW_NEW(host, float, (rows->count * mixes->count));
    for (int64_t m = 0; values && m < mixes->count; m++)
        for (int64_t k = 0; k < mixes->width; k++)
            for (int64_t i = 0; mixes->slopes[m][k] != 0 && i < rows->count; i++)
                values[i * mixes->count + m] +=
                    mixes->slopes[m][k] *
                    score_of(mixes, rows->covariates + i * rows->schema->feature_count, k);
    return values;
}

ew_status mixes_save(const mix_list *mixes, const ew_archive *archive) {
    if (mixes->count == 0)
        return EW_OK;
    EW_TRY(archive->write(archive, "mixes.features", EW_I32, mixes->width, mixes->features));
    EW_TRY(archive->write(archive, "mixes.centres", EW_F32, mixes->width, mixes->centres));
    EW_TRY(archive->write(archive, "mixes.scales", EW_F32, mixes->width, mixes->scales));
    return archive->write(archive, "mixes.slopes", EW_F32, mixes->count * MOST_MIXED,
                          mixes->slopes);
}

ew_status mixes_load(const ew_host *host, const ew_schema *schema, const ew_archive *archive,
                     mix_list *mixes) {
    const int64_t width = archive->count(archive, "mixes.features");
    if (width < 0)
        return EW_OK;
    *mixes = (mix_list){archive->count(archive, "mixes.slopes") / MOST_MIXED, .width = width};
    if (mixes->count > MOST_MIXES || width > MOST_MIXED)
        return ew_refuse_damaged(host, "forest");
    EW_TRY(archive->read(archive, "mixes.features", EW_I32, width, mixes->features));
    EW_TRY(archive->read(archive, "mixes.centres", EW_F32, width, mixes->centres));
    EW_TRY(archive->read(archive, "mixes.scales", EW_F32, width, mixes->scales));
    for (int64_t k = 0; k < width; k++)
        if (mixes->features[k] < 0 || mixes->features[k] >= schema->feature_count)
            return ew_refuse_damaged(host, "forest");
    return archive->read(archive, "mixes.slopes", EW_F32, mixes->count * MOST_MIXED, mixes->slopes);
}
