/* Each ridge is a spline of one mix, fitted to what the earlier ridges left. It starts from the
 * best of a few guesses, and Gauss-Newton steps then turn it. */
#include "pursuit.h"

#include <cblas.h>
#include <elsewise/sdk/dense.h>
#include <lapacke.h>
#include <math.h>
#include <stdbool.h>
#include <string.h>

enum { MOST_RIDGES = 5, BASES = 10, STEPS = 5, MOST_SIDE = BASES + MOST_MIXED };

/* A mix with this share of its squared length in one column is a curve in that column. */
static const float ONE_COLUMN = 0.9F;

/* The deviance that each column of a mix must explain. */
static const double COLUMN_COST = 8;

static const double PENALTY = 0.3;

typedef struct {
    float mix[MOST_MIXED], heights[BASES];
    double squares;
} ridge;

typedef struct {
    const pursuit_data *data;
    int width;
    double rows;
    float spread[MOST_MIXED * MOST_MIXED];
    int turned_count, turned[MOST_MIXED]; /* the columns that a step may move */
    float *block, *index;
} pursuit;

static const float *column_of(const pursuit *work, int64_t column) {
    return work->data->scores + column * work->data->count;
}

/* The mean of each two columns' product, times `factors` unless that is NULL. */
static void find_moments(const pursuit *work, const float *factors, float *moments) {
    const pursuit_data *data = work->data;
    const int count = (int)data->count;
    for (int64_t k = 0; k < work->width; k++) {
        for (int i = 0; i < count; i++)
            work->index[i] = column_of(work, k)[i] * data->roots[i] * data->roots[i] *
                             (factors ? factors[i] : 1);
        cblas_sgemv(CblasColMajor, CblasTrans, count, work->width, (float)(1 / work->rows),
                    data->scores, count, work->index, 1, 0, moments + k * work->width, 1);
    }
}

static void standardise(const pursuit *work, float *mix) {
    double variance = 0;
    for (int a = 0; a < work->width; a++)
        for (int b = 0; b < work->width; b++)
            variance += (double)mix[a] * mix[b] * work->spread[a * work->width + b];
    cblas_sscal(work->width, variance > 1e-30 ? (float)(1 / sqrt(variance)) : 0, mix, 1);
}

static void find_index(const pursuit *work, const ridge *own) {
    const int count = (int)work->data->count;
    cblas_sgemv(CblasColMajor, CblasNoTrans, count, work->width, 1, work->data->scores, count,
                own->mix, 1, 0, work->index, 1);
}

/* The three quadratic B-splines that are not 0 at a score, and the ridge's slope there. */
typedef struct {
    int first;
    float bases[3], slope;
} spline_point;

static inline spline_point spline_at(const ridge *own, float score) {
    const float scale = (BASES - 2) / (2.0F * REACH), place = (within_reach(score) + REACH) * scale;
    const int first = place < BASES - 3 ? (int)place : BASES - 3;
    const float t = place - (float)first, *heights = own->heights + first;
    const float slope = (1 - t) * (heights[1] - heights[0]) + t * (heights[2] - heights[1]);
    return (spline_point){first,
                          {(1 - t) * (1 - t) / 2, 0.5F + t * (1 - t), t * t / 2},
                          fabsf(score) > REACH ? 0 : scale * slope};
}

/* Of the splines, the turned columns times the slope, and then the residuals. */
static void find_products(const pursuit *work, const ridge *own, int64_t side, double *products) {
    const pursuit_data *data = work->data;
    find_index(work, own);
    for (int64_t first = 0; first < data->count; first += PURSUIT_BLOCK) {
        float slopes[PURSUIT_BLOCK];
        memset(work->block, 0, sizeof *work->block * BASES * PURSUIT_BLOCK);
        for (int i = 0; i < PURSUIT_BLOCK; i++) {
            const spline_point at = spline_at(own, work->index[first + i]);
            const float root = data->roots[first + i];
#pragma GCC unroll 3
            for (int k = 0; k < 3; k++)
                work->block[(at.first + k) * PURSUIT_BLOCK + i] = root * at.bases[k];
            slopes[i] = root * at.slope;
            work->block[(side - 1) * PURSUIT_BLOCK + i] = root * data->residuals[first + i];
        }
        for (int k = 0; k < work->turned_count; k++) {
            const float *column = column_of(work, work->turned[k]) + first;
            for (int i = 0; i < PURSUIT_BLOCK; i++)
                work->block[(BASES + k) * PURSUIT_BLOCK + i] = slopes[i] * column[i];
        }
        ew_add_gram(work->block, PURSUIT_BLOCK, side, products);
    }
}

/* Fits the heights, and moves the turned columns' parts in the mix. With `prunes`, those of them
 * that are within chance of 0 become 0. */
static void step(const pursuit *work, bool prunes, ridge *own) {
    const int size = BASES + work->turned_count, side = size + 1;
    double products[MOST_SIDE * MOST_SIDE] = {0}, solved[MOST_SIDE];
    find_products(work, own, side, products);
    const double *with_residuals = products + (int64_t)size * side, total = with_residuals[size];
    for (int64_t k = 0; k < size; k++)
        products[k * (side + 1)] += PENALTY;
    memcpy(solved, with_residuals, size * sizeof *solved);
    own->squares = INFINITY;
    if (LAPACKE_dposv_work(LAPACK_COL_MAJOR, 'U', size, 1, products, side, solved, size))
        return;
    own->squares = fmax(total - cblas_ddot(size, solved, 1, with_residuals, 1), 1e-4 * total);
    for (int k = 0; k < BASES; k++)
        own->heights[k] = (float)solved[k];
    if (prunes)
        LAPACKE_dpotri_work(LAPACK_COL_MAJOR, 'U', size, products, side);
    const double noise = own->squares / (work->rows - size);
    for (int64_t k = BASES; k < size; k++) {
        float *part = &own->mix[work->turned[k - BASES]];
        *part += (float)solved[k];
        if (prunes && *part * *part < COLUMN_COST * noise * products[k * (side + 1)])
            *part = 0;
    }
    standardise(work, own->mix);
}

static void try_guess(pursuit *work, const float *mix, ridge *best) {
    ridge guess = {0};
    memcpy(guess.mix, mix, work->width * sizeof *mix);
    standardise(work, guess.mix);
    work->turned_count = 0;
    step(work, false, &guess);
    *best = guess.squares < best->squares ? guess : *best;
}

/* A curve's third derivative shows in the residuals' product with a cubic Hermite polynomial. */
static void cubic_guess(const pursuit *work, float *mix) {
    const pursuit_data *data = work->data;
    const int count = (int)data->count;
    for (int i = 0; i < count; i++) {
        float length = (float)(-2 - work->width);
        for (int k = 0; k < work->width; k++)
            length += column_of(work, k)[i] * column_of(work, k)[i];
        work->index[i] = data->roots[i] * data->roots[i] * data->residuals[i] * length;
    }
    cblas_sgemv(CblasColMajor, CblasTrans, count, work->width, 1, data->scores, count, work->index,
                1, 0, mix, 1);
}

/* The others are the linear fit, and the two ends of the principal Hessian directions (Li 1992). */
static void guess_ridge(pursuit *work, const float *line, ridge *best) {
    const int width = work->width;
    float hessian[MOST_MIXED * MOST_MIXED], spread[MOST_MIXED * MOST_MIXED];
    float cubic[MOST_MIXED], curvatures[MOST_MIXED], spare[3 * MOST_MIXED];
    cubic_guess(work, cubic);
    try_guess(work, cubic, best);
    try_guess(work, line, best);
    find_moments(work, work->data->residuals, hessian);
    for (int cell = 0; cell < width * width; cell++)
        spread[cell] = work->spread[cell] + (cell % (width + 1) ? 0 : 0.05F);
    if (LAPACKE_ssygv_work(LAPACK_COL_MAJOR, 1, 'V', 'U', width, hessian, width, spread, width,
                           curvatures, spare, EW_COUNT(spare)))
        return;
    try_guess(work, hessian, best);
    try_guess(work, hessian + (int64_t)(width - 1) * width, best);
}

static bool is_one_column(const ridge *own) {
    const float largest = own->mix[cblas_isamax(MOST_MIXED, own->mix, 1)];
    return largest * largest >= ONE_COLUMN * cblas_sdot(MOST_MIXED, own->mix, 1, own->mix, 1);
}

/* The largest part stays, which fixes the mix's scale. So do the pruned ones, in the last step. */
static void turn(pursuit *work, ridge *own) {
    int steps = 0;
    for (; steps < STEPS && !is_one_column(own); steps++) {
        const int largest = (int)cblas_isamax(MOST_MIXED, own->mix, 1);
        work->turned_count = 0;
        for (int k = 0; k < work->width; k++)
            if (k != largest && (steps < STEPS - 1 || own->mix[k] != 0))
                work->turned[work->turned_count++] = k;
        step(work, steps == STEPS - 2, own);
    }
    work->turned_count = 0;
    if (steps > 0)
        step(work, false, own);
}

static void subtract(const pursuit *work, const ridge *own) {
    find_index(work, own);
    for (int64_t i = 0; i < work->data->count; i++) {
        const spline_point at = spline_at(own, work->index[i]);
        for (int k = 0; k < 3; k++)
            work->data->residuals[i] -= own->heights[at.first + k] * at.bases[k];
    }
}

ew_status pursue(const ew_host *host, const pursuit_data *data, const float *line,
                 float mixes[MOST_MIXES][MOST_MIXED], int64_t *count) {
    pursuit work = {data, .width = (int)data->width};
    double squares = 0;
    for (int64_t i = 0; i < data->count; i++) {
        const double weight = (double)data->roots[i] * data->roots[i];
        work.rows += weight;
        squares += weight * data->residuals[i] * data->residuals[i];
    }
    if (work.rows < 4 * MOST_SIDE)
        return EW_OK;
    work.block = EW_NEW(host, float, (int64_t)MOST_SIDE *PURSUIT_BLOCK + data->count);
    if (!work.block)
        return EW_FAILED;
    work.index = work.block + (int64_t)MOST_SIDE * PURSUIT_BLOCK;
    find_moments(&work, NULL, work.spread);
    for (int k = 0; k < MOST_RIDGES && *count < MOST_MIXES; k++) {
        ridge best = {.squares = squares};
        guess_ridge(&work, line, &best);
        if (!(work.rows * log(squares / best.squares) > data->least_gain + work.width))
            break;
        turn(&work, &best);
        if (!(work.rows * log(squares / best.squares) > data->least_gain))
            break;
        subtract(&work, &best);
        squares = best.squares;
        if (!is_one_column(&best))
            memcpy(mixes[(*count)++], best.mix, sizeof best.mix);
    }
    host->release(host, work.block);
    return EW_OK;
}
