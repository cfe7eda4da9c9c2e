/* Each column has a line and, if it is not a flag, three curves of its rank, which no skew or
 * outlier can upset. Lines may differ by treatment. Each kind of term has a ridge penalty of its
 * own, set by marginal likelihood (MacKay 1992), so a kind that explains nothing vanishes. */
#include "start.h"

#include <cblas.h>
#include <lapacke.h>
#include <string.h>

enum {
    MOST_ROWS = 1 << 16,
    MOST_COLUMNS = 1000,
    MOST_TERMS = 300, /* curves and interactions are left out if they would pass this */
    CURVES = 3,
    ROUNDS = 8,
    BLOCK = 256,
};

enum { FIXED, LINE, CURVE, INTERACTION, KIND_COUNT };

typedef struct {
    int32_t kind, column, layer;
    float values[BINS];
} term;

/* The coefficients are the intercept's, then the terms'. */
typedef struct {
    const training *data;
    int64_t rows, term_count;
    term *terms;
    float *block;
    double *coefficients, *prior_variances;
    double *products; /* the upper triangle for the intercept, the terms and the working outcome */
    double *inverse;
    double noise;
} regression;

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

/* The normal score of the rank, its square, and the rank itself: each less what `line` and the
 * curves before it already say. The curves follow `line`. */
static void draw_curves(const double *shares, int32_t bins, term *line) {
    double below = 0;
    for (int32_t bin = 0; bin < bins; below += shares[bin++]) {
        const float rank = (float)(0.001 + 0.998 * (below + shares[bin] / 2));
        /* Tukey's lambda distribution at 1/8 is close to the normal. */
        const float score = 5.35F * (sqrtf(sqrtf(sqrtf(rank))) - sqrtf(sqrtf(sqrtf(1 - rank))));
        line[1].values[bin] = 2 * score;
        line[2].values[bin] = score * score * (float)M_SQRT1_2;
        line[3].values[bin] = 10 * rank;
    }
    for (term *curve = line + 1; curve <= line + CURVES; curve++) {
        curve->kind = CURVE;
        curve->column = line->column;
        centre(shares, bins, curve->values);
        for (const term *earlier = line; earlier < curve; earlier++) {
            const double overlap = inner(shares, curve->values, earlier->values, bins) /
                                   (inner(shares, earlier->values, earlier->values, bins) + 0.01);
            cblas_saxpy(bins, (float)-overlap, earlier->values, 1, curve->values, 1);
        }
    }
}

static void add_column(regression *fit, int32_t column, int curved) {
    const training *data = fit->data;
    const int32_t bins = data->cuts->counts[column] + 1;
    if (bins == 1)
        return;
    double shares[BINS] = {0};
    const double share = 1.0 / fit->rows;
    for (int64_t i = 0; i < fit->rows; i++)
        shares[ew_bins_column(data->bins, column)[i]] += share;
    term *line = &fit->terms[fit->term_count++];
    line->kind = column < data->first_dummy ? LINE : FIXED;
    line->column = column;
    draw_line(data->cuts->points + column * data->cuts->limit, shares, bins, line->values);
    if (curved && bins > 2) {
        draw_curves(shares, bins, line);
        fit->term_count += CURVES;
    }
}

static ew_status choose_terms(const ew_host *host, regression *fit, smooth_start *start) {
    const training *data = fit->data;
    const int64_t width = data->cuts->width, dummies = width - data->first_dummy;
    int64_t curves = 0;
    for (int64_t j = 0; j < width; j++)
        curves += data->cuts->counts[j] > 1 ? CURVES : 0;
    curves = width + curves <= MOST_TERMS ? curves : 0;
    const int interacting = width + curves + dummies * data->first_dummy <= MOST_TERMS;
    start->layer_count = width > MOST_COLUMNS ? 0 : 1 + interacting * dummies;
    start->tables = EW_NEW(host, float, start->layer_count *width *BINS);
    fit->terms = EW_NEW(host, term, start->layer_count * width + curves);
    if (!start->tables || !fit->terms)
        return EW_FAILED;

    for (int32_t j = 0; start->layer_count && j < width; j++)
        add_column(fit, j, curves > 0);
    const int64_t main_terms = fit->term_count;
    for (int32_t layer = 1; layer < start->layer_count; layer++)
        for (int64_t k = 0; k < main_terms; k++)
            if (fit->terms[k].kind == LINE) {
                term *interaction = &fit->terms[fit->term_count++];
                *interaction = fit->terms[k];
                interaction->kind = INTERACTION;
                interaction->layer = layer;
            }
    return EW_OK;
}

/* Lays out some rows, a column of BLOCK for each coefficient. */
static void fill_block(const regression *fit, int64_t first, int64_t count) {
    const training *data = fit->data;
    for (int64_t i = 0; i < count; i++)
        fit->block[i] = 1;
    for (int64_t k = 0; k < fit->term_count; k++) {
        const term *own = &fit->terms[k];
        const uint8_t *bins = ew_bins_column(data->bins, own->column) + first;
        float *column = fit->block + (k + 1) * BLOCK;
        for (int64_t i = 0; i < count; i++)
            column[i] = own->values[bins[i]];
        if (own->layer == 0)
            continue;
        bins = ew_bins_column(data->bins, data->first_dummy + own->layer - 1) + first;
        for (int64_t i = 0; i < count; i++)
            column[i] *= bins[i];
    }
}

static void scale_block(float *restrict column, const float *restrict weights) {
    for (int i = 0; i < BLOCK; i++)
        column[i] *= weights[i];
}

/* Turns a block into the least squares problem of one Newton step of logistic regression. The
 * floor on the weights keeps a step from running away where the classes separate. */
static void reweight_block(const regression *fit, int64_t count, float *outcomes) {
    const int64_t size = fit->term_count + 1;
    float scores[BLOCK] = {0}, roots[BLOCK] = {0};
    for (int64_t k = 0; k < size; k++)
        cblas_saxpy((int)count, (float)fit->coefficients[k], fit->block + k * BLOCK, 1, scores, 1);
    for (int64_t i = 0; i < count; i++) {
        const float chance = probability_of(scores[i]), miss = outcomes[i] - chance;
        const float weight = fmaxf(chance * (1 - chance), fabsf(miss) / 8) + 1e-6F;
        outcomes[i] = scores[i] + miss / weight;
        roots[i] = sqrtf(weight);
    }
    for (int64_t k = 0; k <= size; k++)
        scale_block(fit->block + k * BLOCK, roots);
}

static void find_products(const regression *fit) {
    const int64_t side = fit->term_count + 2;
    float *outcomes = fit->block + (side - 1) * BLOCK;
    double *wide = fit->products + side * side;
    for (int64_t first = 0; first < fit->rows; first += BLOCK) {
        const int64_t count = fit->rows - first < BLOCK ? fit->rows - first : BLOCK;
        fill_block(fit, first, count);
        memcpy(outcomes, fit->data->outcomes + first, count * sizeof *outcomes);
        if (fit->data->binary)
            reweight_block(fit, count, outcomes);
        for (int64_t k = 0; k < side; k++)
            for (int64_t i = 0; i < BLOCK; i++)
                wide[k * BLOCK + i] = fit->block[k * BLOCK + i];
        cblas_dsyrk(CblasColMajor, CblasUpper, CblasTrans, (int)side, (int)count, 1, wide, BLOCK,
                    first > 0, fit->products, (int)side);
    }
}

/* Finds the coefficients, and leaves the Cholesky factor of the penalised products in `inverse`. */
static ew_status solve(const ew_host *host, const regression *fit) {
    const int64_t size = fit->term_count + 1, side = size + 1;
    memcpy(fit->inverse, fit->products, side * side * sizeof(double));
    for (int64_t k = 0; k < size; k++)
        fit->inverse[k * (side + 1)] += fit->noise / fit->prior_variances[k];
    memcpy(fit->coefficients, fit->products + size * side, size * sizeof(double));
    if (LAPACKE_dposv_work(LAPACK_COL_MAJOR, 'U', (int)size, 1, fit->inverse, (int)side,
                           fit->coefficients, (int)size))
        return EW_FAIL(host, "boosting could not solve for its smooth start");
    return EW_OK;
}

/* Each variance becomes a sum of squares over the degrees of freedom that it accounts for. */
static void update_variances(regression *fit) {
    const int64_t size = fit->term_count + 1, side = size + 1;
    LAPACKE_dtrtri_work(LAPACK_COL_MAJOR, 'U', 'N', (int)size, fit->inverse, (int)side);
    double squares[KIND_COUNT] = {0}, freedom[KIND_COUNT] = {0}, used = 0;
    double unexplained = fit->products[side * side - 1];
    for (int64_t k = 0; k < size; k++) {
        const double *row = fit->inverse + k * (side + 1), value = fit->coefficients[k];
        const double penalty = fit->noise / fit->prior_variances[k];
        const double own =
            1 - penalty * cblas_ddot((int)(size - k), row, (int)side, row, (int)side);
        const int kind = k ? fit->terms[k - 1].kind : FIXED;
        squares[kind] += value * value;
        freedom[kind] += own;
        used += own;
        unexplained -= value * (fit->products[size * side + k] + penalty * value);
    }
    for (int64_t k = 1; k < size; k++) {
        const int kind = fit->terms[k - 1].kind;
        if (kind != FIXED)
            fit->prior_variances[k] = fmin(fmax(squares[kind] / (freedom[kind] + 1e-6), 1e-10), 25);
    }
    if (!fit->data->binary)
        fit->noise = fmax(unexplained / fmax(fit->rows - used, 1), 1e-4);
}

ew_status start_fit(const ew_host *host, const training *data, smooth_start *start) {
    regression fit = {.data = data, .noise = 1};
    fit.rows = data->bins->count < MOST_ROWS ? data->bins->count : MOST_ROWS;
    EW_TRY(choose_terms(host, &fit, start));
    const int64_t size = fit.term_count + 1, side = size + 1;
    fit.block = EW_NEW(host, float, side *BLOCK);
    fit.coefficients = EW_NEW(host, double, 2 * size + side * (2 * side + BLOCK));
    if (!fit.block || !fit.coefficients)
        return EW_FAILED;
    fit.prior_variances = fit.coefficients + size;
    fit.inverse = fit.prior_variances + size;
    fit.products = fit.inverse + side * side;

    const double ones = cblas_sasum((int)fit.rows, data->outcomes, 1);
    fit.coefficients[0] = data->binary ? log((ones + 0.5) / (fit.rows - ones + 0.5)) : 0;
    for (int64_t k = 0; k < size; k++)
        fit.prior_variances[k] = k == 0 ? 100 : fit.terms[k - 1].kind == FIXED ? 1 : 0.01;
    for (int round = 0; round < ROUNDS; round++) {
        if (round == 0 || data->binary)
            find_products(&fit);
        EW_TRY(solve(host, &fit));
        if (round + 1 < ROUNDS)
            update_variances(&fit);
    }

    start->intercept = (float)fit.coefficients[0];
    for (int64_t k = 0; k < fit.term_count; k++) {
        const term *own = &fit.terms[k];
        float *table = start->tables + (own->layer * data->cuts->width + own->column) * BINS;
        cblas_saxpy(BINS, (float)fit.coefficients[k + 1], own->values, 1, table, 1);
    }
    host->release(host, fit.terms);
    host->release(host, fit.block);
    host->release(host, fit.coefficients);
    return EW_OK;
}

void start_predict(const smooth_start *start, const ew_bins *bins, int64_t first_dummy,
                   int64_t width, float *scores) {
    for (int64_t i = 0; i < bins->count; i++)
        scores[i] = start->intercept;
    for (int64_t layer = 0; layer < start->layer_count; layer++)
        for (int64_t j = 0; j < width; j++) {
            const float *table = start->tables + (layer * width + j) * BINS;
            const uint8_t *column = ew_bins_column(bins, j);
            const uint8_t *dummy = layer ? ew_bins_column(bins, first_dummy + layer - 1) : NULL;
            for (int64_t i = 0; i < bins->count; i++)
                scores[i] += table[column[i]] * (dummy ? dummy[i] : 1);
        }
}
