#include "terms.h"

#include <cblas.h>
#include <elsewise/sdk/dense.h>

enum {
    FEWEST_CURVES = 3,
    MOST_CURVES = 10,
    USUAL_CURVE_TERMS = 80,    /* columns get more than the fewest curves while this allows */
    MOST_ADDITIVE_TERMS = 400, /* curves are left out if they would pass this */
};

static double inner(const double *shares, const float *a, const float *b, int32_t bins) {
    double sum = 0;
    for (int32_t bin = 0; bin < bins; bin++)
        sum += shares[bin] * a[bin] * b[bin];
    return sum;
}

static void centre(const double *shares, int32_t bins, float *values) {
    double mean = 0;
    for (int32_t bin = 0; bin < bins; bin++)
        mean += shares[bin] * values[bin];
    for (int32_t bin = 0; bin < bins; bin++)
        values[bin] -= (float)mean;
}

/* A bin's standard score, held within 4. A flag counts as if it were balanced, which lets the
 * penalty bear on rare levels. */
static void draw_line(const float *points, const double *shares, int32_t bins, float *values) {
    values[0] = -1;
    values[1] = 1;
    if (bins > 2) {
        double middles[BINS], mean = 0, variance = 0;
        for (int32_t bin = 1; bin < bins - 1; bin++)
            middles[bin] = ((double)points[bin - 1] + points[bin]) / 2;
        middles[0] = 2.0 * points[0] - middles[1];
        middles[bins - 1] = 2.0 * points[bins - 2] - middles[bins - 2];
        for (int32_t bin = 0; bin < bins; bin++)
            mean += shares[bin] * middles[bin];
        for (int32_t bin = 0; bin < bins; bin++)
            variance += shares[bin] * (middles[bin] - mean) * (middles[bin] - mean);
        const double scale = variance > 0 ? 1 / sqrt(variance) : 0;
        for (int32_t bin = 0; bin < bins; bin++) {
            const double score = (middles[bin] - mean) * scale;
            values[bin] = (float)(score < -4 ? -4 : score > 4 ? 4 : score);
        }
    }
    centre(shares, bins, values);
}

/* The normal score of the rank, its square, the rank itself, and then ever faster and fainter
 * waves: each less what the line and the curves before it already say. */
static void draw_curves(const double *shares, int32_t bins, const float *line, int64_t count,
                        float *curves) {
    double below = 0;
    for (int32_t bin = 0; bin < bins; bin++) {
        const float rank = (float)(0.001 + 0.998 * (below + shares[bin] / 2));
        below += shares[bin];
        /* Tukey's lambda distribution at 1/8 is close to the normal. */
        const float score = 5.35F * (sqrtf(sqrtf(sqrtf(rank))) - sqrtf(sqrtf(sqrtf(1 - rank))));
        const float heights[] = {2 * score, score * score * (float)M_SQRT1_2, 10 * rank};
        for (int64_t k = 0; k < count; k++)
            curves[k * BINS + bin] =
                k < FEWEST_CURVES ? heights[k] : 3 * cosf((float)M_PI * (k - 1) * rank) / (k - 1);
    }
    for (int64_t k = 0; k < count; k++) {
        float *curve = curves + k * BINS;
        centre(shares, bins, curve);
        for (int64_t before = -1; before < k; before++) {
            const float *earlier = before < 0 ? line : curves + before * BINS;
            const double overlap = inner(shares, curve, earlier, bins) /
                                   (inner(shares, earlier, earlier, bins) + 0.01);
            cblas_saxpy(bins, (float)-overlap, earlier, 1, curve, 1);
        }
    }
}

static void add_term(term_list *list, int32_t kind, int64_t column, const float *values) {
    list->terms[list->count++] = (term){kind, column, values, .relevance = 1};
}

static int64_t curves_for_each(int64_t width, int64_t curved) {
    if (curved == 0 || width + curved * FEWEST_CURVES > MOST_ADDITIVE_TERMS)
        return 0;
    const int64_t room = USUAL_CURVE_TERMS / curved;
    return room < FEWEST_CURVES ? FEWEST_CURVES : room > MOST_CURVES ? MOST_CURVES : room;
}

static void add_column(const training *data, const smooth_start *start, int64_t j, int64_t curves,
                       term_list *list) {
    const int32_t bins = data->cuts->counts[j] + 1;
    if (bins == 1)
        return;
    double shares[BINS] = {0};
    const double share = 1.0 / list->rows;
    for (int64_t i = 0; i < list->rows; i++)
        shares[ew_bins_column(data->bins, j)[i]] += share;
    float *line = start->lines + j * BINS;
    draw_line(data->cuts->points + j * data->cuts->limit, shares, bins, line);
    add_term(list, j < data->first_dummy ? LINE : DUMMY, j, line);
    if (bins == 2)
        return;
    const int64_t count = least(bins, curves);
    draw_curves(shares, bins, line, count, list->curves + list->curve_count * BINS);
    for (int64_t k = 0; k < count; k++)
        add_term(list, CURVE, j, list->curves + list->curve_count++ * BINS);
}

ew_status terms_new(const ew_host *host, const training *data, int64_t rows,
                    const smooth_start *start, term_list *list) {
    const int64_t width = start->width, possible_pairs = width * (width - 1) / 2;
    int64_t curved = 0;
    for (int64_t j = 0; j < least(width, data->first_mix); j++)
        curved += data->cuts->counts[j] > 1;
    const int64_t each = curves_for_each(width, curved);
    const int64_t curves = curved * each + (data->first_dummy - data->first_mix) * MOST_CURVES;
    *list = (term_list){.rows = rows,
                        .capacity = 1 + width + curves + least(possible_pairs, MOST_PAIRS)};
    list->terms = EW_NEW(host, term, list->capacity);
    list->curves = EW_NEW(host, float, (curves * BINS));
    if (!list->terms || !list->curves)
        return EW_FAILED;
    add_term(list, INTERCEPT, 0, NULL);
    for (int64_t j = 0; j < width; j++)
        if (j < data->first_mix || j >= data->first_dummy)
            add_column(data, start, j, each, list);
    return EW_OK;
}

void add_mixes(const training *data, const smooth_start *start, term_list *list) {
    for (int64_t j = data->first_mix; j < least(data->first_dummy, start->width); j++)
        add_column(data, start, j, MOST_CURVES, list);
}

void look_up(const term *own, const ew_bins *bins, int64_t first, int64_t count, float *values) {
    const float *by_bin = own->values;
    const uint8_t *column = ew_bins_column(bins, own->column) + first;
#pragma GCC unroll 4
    for (int64_t i = 0; i < count; i++)
        values[i] = by_bin[column[i]];
}

EW_VECTORISED static void multiply(const float *a, const float *b, float *restrict product) {
    for (int i = 0; i < BLOCK; i++)
        product[i] = a[i] * b[i];
}

void term_values(const term_list *list, const ew_bins *bins, int64_t first, int64_t count,
                 float *block) {
    for (int i = 0; i < BLOCK; i++)
        block[i] = 1;
    for (const term *own = list->terms + 1; own < list->terms + list->count; own++) {
        float *values = block + (own - list->terms) * BLOCK;
        if (own->partner)
            multiply(block + (own->line - list->terms) * BLOCK,
                     block + (own->partner - list->terms) * BLOCK, values);
        else
            look_up(own, bins, first, count, values);
    }
}
