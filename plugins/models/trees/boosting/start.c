/* Ridge regression on the terms of terms.h. Penalties are set by marginal likelihood (MacKay 1992),
 * so a kind of term that explains nothing vanishes. */
#include "pairs.h"

#include <cblas.h>
#include <elsewise/sdk/dense.h>
#include <lapacke.h>
#include <string.h>

enum { MOST_ROWS = 1 << 16, MOST_COLUMNS = 1000 };

/* Rounds of fitting and of updating the penalties: without the pairs, and then with any. */
enum { ADDITIVE_ROUNDS = 4, FULL_ROUNDS = 4, ROUNDS_WITHOUT_PAIRS = 2 };

/* A Newton step is good while the log odds stay within about the root of this of its start. */
static const double SMALL_STEP = 0.02;

typedef struct {
    const training *data;
    term_list list;
    float *block;

    /* Upper triangles, for the terms and then the working outcome: of all rows, and of each fold.
     */
    double *products, *fold_products;
    double *inverse, *coefficients, *freedoms;
    int64_t summed;     /* the terms that there were when the products were found, */
    double *linearised; /* and their coefficients */
    double rounding; /* products are summed in float: no penalty is under this share of a square */
    double used;     /* degrees of freedom */
    double noise, variances[KIND_COUNT]; /* the latter are the coefficients' priors */
} regression;

ew_status start_new(const ew_host *host, int64_t columns, int64_t pair_count, smooth_start *start) {
    *start =
        (smooth_start){.width = columns > MOST_COLUMNS ? 0 : columns, .pair_count = pair_count};
    start->effects = EW_NEW(host, float, 2 * start->width * BINS + pair_count);
    start->pairs = EW_NEW(host, int32_t, 2 * pair_count);
    if (!start->effects || !start->pairs)
        return EW_FAILED;
    start->lines = start->effects + start->width * BINS;
    start->weights = start->lines + start->width * BINS;
    return EW_OK;
}

EW_VECTORISED static void scale_block(float *restrict block, int64_t width,
                                      const float *restrict roots) {
    for (; width > 0; width--, block += BLOCK)
        for (int i = 0; i < BLOCK; i++)
            block[i] *= roots[i];
}

/* Turns a block into the least squares problem of one Newton step of logistic regression. The
 * floor on the weights keeps a step from running away where the classes separate. */
static void linearise_block(const regression *fit, int64_t count, float *outcomes, float *weights) {
    float scores[BLOCK + EW_DENSE_SLACK] = {0}, chances[BLOCK + EW_DENSE_SLACK];
    for (int64_t k = 0; k < fit->list.count; k++)
        cblas_saxpy(BLOCK, (float)fit->coefficients[k], fit->block + k * BLOCK, 1, scores, 1);
    ew_expit_all(scores, count, chances);
    for (int64_t i = 0; i < count; i++) {
        const float miss = outcomes[i] - chances[i], curvature = chances[i] * (1 - chances[i]);
        const float weight = (curvature > fabsf(miss) / 8 ? curvature : fabsf(miss) / 8) + 1e-6F;
        outcomes[i] = scores[i] + miss / weight;
        weights[i] *= weight;
    }
}

static void add_products(const regression *fit, row_range rows, double *sums) {
    const training *data = fit->data;
    const int64_t side = fit->list.count + 1;
    float *outcomes = fit->block + (side - 1) * BLOCK;
    for (int64_t first = rows.first; first < rows.end; first += BLOCK) {
        const int64_t count = least(BLOCK, rows.end - first);
        float roots[BLOCK] = {0};
        term_values(&fit->list, data->bins, first, count, fit->block);
        memcpy(outcomes, data->outcomes + first, count * sizeof *outcomes);
        for (int64_t i = 0; i < count; i++)
            roots[i] = weight_at(data, first + i);
        if (data->binary)
            linearise_block(fit, count, outcomes, roots);
        for (int i = 0; i < BLOCK; i++)
            roots[i] = sqrtf(roots[i]);
        scale_block(fit->block, side, roots);
        ew_add_gram(fit->block, BLOCK, side, sums);
    }
}

static void find_products(regression *fit) {
    const int64_t folds = fold_count(fit->data), size = fit->summed = fit->list.count;
    const int64_t cells = (size + 1) * (size + 1);
    memcpy(fit->linearised, fit->coefficients, size * sizeof(double));
    memset(fit->products, 0, cells * sizeof(double));
    if (folds == 1) {
        add_products(fit, (row_range){0, fit->list.rows}, fit->products);
        return;
    }
    for (int64_t fold = 0; fold < folds; fold++) {
        double *own = memset(fit->fold_products + fold * cells, 0, cells * sizeof(double));
        add_products(fit, held_out_by(fit->data, fold), own);
        cblas_daxpy((int)cells, 1, own, 1, fit->products, 1);
    }
}

/* The mean square by which the scores have moved since the products were found. */
static double step_size(const regression *fit) {
    const int size = (int)fit->list.count;
    double *step = fit->inverse, *moved = step + size;
    for (int k = 0; k < size; k++)
        step[k] = fit->coefficients[k] - fit->linearised[k];
    cblas_dsymv(CblasColMajor, CblasUpper, size, 1, fit->products, size + 1, step, 1, 0, moved, 1);
    return cblas_ddot(size, step, 1, moved, 1) / fit->products[0];
}

static double penalty_of(const regression *fit, int64_t k) {
    const term *own = &fit->list.terms[k];
    return fmax(fit->noise / (fit->variances[own->kind] * own->relevance),
                fit->rounding * fit->products[k * (fit->list.count + 2)]);
}

/* Finds the coefficients, and leaves the Cholesky factor of the penalised products in `inverse`.
 * The products `left_out` may be NULL. */
static ew_status solve(const ew_host *host, regression *fit, const double *left_out) {
    const int64_t size = fit->list.count, side = size + 1;
    while (fit->rounding < 1) {
        memcpy(fit->inverse, fit->products, side * side * sizeof(double));
        if (left_out)
            cblas_daxpy((int)(side * side), -1, left_out, 1, fit->inverse, 1);
        for (int64_t k = 0; k < size; k++)
            fit->inverse[k * (side + 1)] += penalty_of(fit, k);
        memcpy(fit->coefficients, fit->inverse + size * side, size * sizeof(double));
        if (!LAPACKE_dposv_work(LAPACK_COL_MAJOR, 'U', (int)size, 1, fit->inverse, (int)side,
                                fit->coefficients, (int)size))
            return EW_OK;
        fit->rounding *= 10;
    }
    return EW_FAIL(host, "boosting could not solve for its smooth start");
}

/* The same within a kind, for each pair and for each column's curves together, but held towards the
 * kind's own. The few terms that matter are then not shrunk along with the many that do not. */
static void update_relevance(const regression *fit) {
    const double prior_freedom = fit->data->binary ? 8 : 2; /* a 0 or 1 says less */
    term *terms = fit->list.terms;
    for (int64_t first = 0, end; first < fit->list.count; first = end) {
        const int32_t kind = terms[first].kind;
        double squares = 0, freedom = 0;
        for (end = first;
             end == first || (kind == CURVE && end < fit->list.count && terms[end].kind == CURVE);
             end++) {
            squares += fit->coefficients[end] * fit->coefficients[end] / fit->variances[kind];
            freedom += fit->freedoms[end];
        }
        for (int64_t k = first; kind >= LINE && k < end; k++)
            terms[k].relevance = (squares + prior_freedom) / (freedom + prior_freedom);
    }
}

/* A kind's variance is its sum of squares over the degrees of freedom that it accounts for. */
static void update_variances(regression *fit) {
    const int64_t size = fit->list.count, side = size + 1;
    LAPACKE_dtrtri_work(LAPACK_COL_MAJOR, 'U', 'N', (int)size, fit->inverse, (int)side);
    double squares[KIND_COUNT] = {0}, freedom[KIND_COUNT] = {0};
    fit->used = 0;
    double unexplained = fit->products[side * side - 1];
    for (int64_t k = 0; k < size; k++) {
        const int32_t kind = fit->list.terms[k].kind;
        const double *row = fit->inverse + k * (side + 1), value = fit->coefficients[k];
        const double penalty = penalty_of(fit, k);
        const double own =
            1 - penalty * cblas_ddot((int)(size - k), row, (int)side, row, (int)side);
        fit->freedoms[k] = own;
        squares[kind] += value * value / fit->list.terms[k].relevance;
        freedom[kind] += own;
        fit->used += own;
        unexplained -= value * (fit->products[size * side + k] + penalty * value);
    }
    for (int kind = LINE; kind < KIND_COUNT; kind++)
        if (freedom[kind] > 0)
            fit->variances[kind] = fmin(fmax(squares[kind] / freedom[kind], 1e-10), 25);
    update_relevance(fit);
    if (!fit->data->binary)
        fit->noise =
            fmax(unexplained / fmax(total_weight(fit->data, fit->list.rows) - fit->used, 1), 1e-4);
}

static ew_status iterate(const ew_host *host, regression *fit, int rounds) {
    for (int round = 0; round < rounds; round++) {
        if (round > 0)
            update_variances(fit);
        if (fit->summed != fit->list.count || (fit->data->binary && step_size(fit) > SMALL_STEP))
            find_products(fit);
        EW_TRY(solve(host, fit, NULL));
    }
    return EW_OK;
}

static void tabulate(const regression *fit, smooth_start *start) {
    start->intercept = (float)fit->coefficients[0];
    start->pair_count = 0;
    memset(start->effects, 0, start->width * BINS * sizeof *start->effects);
    for (int64_t k = 1; k < fit->list.count; k++) {
        const term *own = &fit->list.terms[k];
        const float weight = (float)fit->coefficients[k];
        if (!own->partner) {
            cblas_saxpy(BINS, weight, own->values, 1, start->effects + own->column * BINS, 1);
            continue;
        }
        start->pairs[2 * start->pair_count] = (int32_t)own->column;
        start->pairs[2 * start->pair_count + 1] = (int32_t)own->partner->column;
        start->weights[start->pair_count++] = weight;
    }
}

static ew_status consider_pairs(const ew_host *host, regression *fit, smooth_start *start,
                                float *residuals) {
    const training *data = fit->data;
    ew_bins fitted = *data->bins;
    fitted.count = fit->list.rows;
    tabulate(fit, start);
    start_predict(start, &fitted, residuals);
    if (data->binary)
        ew_expit_all(residuals, fitted.count, residuals);
    for (int64_t i = 0; i < fitted.count; i++)
        residuals[i] = weight_at(data, i) * (data->outcomes[i] - residuals[i]);
    return add_pairs(host, data, fit->coefficients, fit->used, residuals, &fit->list);
}

/* Trees look useless on held-out rows that their start has already fitted, so each fold gets a
 * start of its own: the full fit's last step, without its rows. Among many rows it makes no
 * odds. */
static ew_status start_folds(const ew_host *host, regression *fit, smooth_start *start,
                             float *fold_scores) {
    const training *data = fit->data;
    const int64_t side = fit->list.count + 1;
    const size_t bytes = fit->list.count * sizeof(double);
    double *full = fit->freedoms;
    memcpy(full, fit->coefficients, bytes);
    for (int64_t fold = 0; fold < fold_count(data); fold++) {
        if (fold_count(data) > 1)
            EW_TRY(solve(host, fit, fit->fold_products + fold * side * side));
        tabulate(fit, start);
        start_predict(start, data->bins, fold_scores + fold * data->bins->stride);
        memcpy(fit->coefficients, full, bytes);
    }
    return EW_OK;
}

void start_shrink(smooth_start *start, float weight, float score) {
    start->intercept = weight * start->intercept + (1 - weight) * score;
    cblas_sscal((int)(start->width * BINS), weight, start->effects, 1);
    cblas_sscal((int)start->pair_count, weight, start->weights, 1);
}

float constant_score(const training *data) {
    const double count = total_weight(data, data->bins->count);
    double sum = 0;
    for (int64_t i = 0; i < data->bins->count; i++)
        sum += weight_at(data, i) * data->outcomes[i];
    return (float)(data->binary ? log((sum + 0.5) / (count - sum + 0.5)) : sum / count);
}

ew_status start_fit(const ew_host *host, const training *data, smooth_start *start,
                    float *fold_scores) {
    const int64_t rows = data->bins->count < MOST_ROWS ? data->bins->count : MOST_ROWS;
    regression fit = {
        .data = data, .rounding = 2e-6, .noise = 1, .variances = {[INTERCEPT] = 100, [DUMMY] = 1}};
    for (int kind = LINE; kind < KIND_COUNT; kind++)
        fit.variances[kind] = 0.01;
    EW_TRY(start_new(host, data->cuts->width, MOST_PAIRS, start));
    EW_TRY(terms_new(host, data, rows, start, &fit.list));
    const int64_t side = fit.list.capacity + 1;
    fit.block = EW_NEW(host, float, side *BLOCK + EW_DENSE_SLACK);
    fit.coefficients = EW_NEW(host, double, side *(3 + (2 + fold_count(data)) * side));
    if (!fit.block || !fit.coefficients)
        return EW_FAILED;
    fit.freedoms = fit.coefficients + side;
    fit.linearised = fit.freedoms + side;
    fit.inverse = fit.linearised + side;
    fit.products = fit.inverse + side * side;
    fit.fold_products = fit.products + side * side;

    fit.coefficients[0] = constant_score(data);
    EW_TRY(iterate(host, &fit, ADDITIVE_ROUNDS));
    update_variances(&fit);
    EW_TRY(consider_pairs(host, &fit, start, fold_scores));
    add_mixes(data, start, &fit.list);
    EW_TRY(iterate(host, &fit, fit.list.count > fit.summed ? FULL_ROUNDS : ROUNDS_WITHOUT_PAIRS));
    EW_TRY(start_folds(host, &fit, start, fold_scores));
    tabulate(&fit, start);
    host->release(host, fit.list.terms);
    host->release(host, fit.list.curves);
    host->release(host, fit.block);
    host->release(host, fit.coefficients);
    return EW_OK;
}

void start_predict(const smooth_start *start, const ew_bins *bins, float *scores) {
    for (int64_t i = 0; i < bins->count; i++)
        scores[i] = start->intercept;
    for (int64_t j = 0; j < start->width; j++) {
        const uint8_t *column = ew_bins_column(bins, j);
        for (int64_t i = 0; i < bins->count; i++)
            scores[i] += start->effects[j * BINS + column[i]];
    }
    for (int64_t k = 0; k < start->pair_count; k++) {
        const int64_t a = start->pairs[2 * k], b = start->pairs[2 * k + 1];
        const uint8_t *first = ew_bins_column(bins, a), *second = ew_bins_column(bins, b);
        const float weight = start->weights[k];
        for (int64_t i = 0; i < bins->count; i++)
            scores[i] +=
                weight * start->lines[a * BINS + first[i]] * start->lines[b * BINS + second[i]];
    }
}
