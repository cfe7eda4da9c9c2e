/* Each ridge is a spline of one mix, fitted to what the earlier ridges left. It starts from the
 * best of a few guesses, and Gauss-Newton steps then turn it. */
#include "pursuit.h"

#include <elsewise/sdk/regression.h>
#include <lapacke.h>
#include <math.h>
#include <stdbool.h>
#include <string.h>

enum { MOST_RIDGES = 5, BASES = 10, STEPS = 5 };

/* A mix with this share of its squared length in one column is a curve in that column. */
static const double ONE_COLUMN = 0.9;

/* The deviance that each column of a mix must explain. */
static const double COLUMN_COST = 8;

typedef struct {
    double mix[MOST_MIXED], heights[BASES], squares;
} ridge;

typedef struct {
    const pursuit_data *data;
    int64_t width;
    double rows, spread[MOST_MIXED * MOST_MIXED];

    const ridge *fitted;
    int64_t turned_count, turned[MOST_MIXED]; /* the columns that a step may move */
} pursuit;

/* The mean of each two columns' product, times `factors` unless that is NULL. */
static void find_moments(const pursuit *work, const double *factors, double *moments) {
    const int64_t width = work->width;
    for (int64_t cell = 0; cell < width * width; cell++)
        moments[cell] = 0;
    for (int64_t i = 0; i < work->data->count; i++) {
        const double *x = work->data->scores + i * width;
        const double factor = work->data->weights[i] * (factors ? factors[i] : 1) / work->rows;
        for (int64_t a = 0; a < width; a++)
            for (int64_t b = 0; b <= a; b++)
                moments[a * width + b] += factor * x[a] * x[b];
    }
}

static void standardise(const pursuit *work, double *mix) {
    double variance = 1e-12;
    for (int64_t a = 0; a < work->width; a++)
        for (int64_t b = 0; b <= a; b++)
            variance += (a == b ? 1 : 2) * mix[a] * mix[b] * work->spread[a * work->width + b];
    for (int64_t a = 0; a < work->width; a++)
        mix[a] /= sqrt(variance);
}

/* Fills a row's quadratic B-splines, which come zeroed, and gives the ridge's slope there. */
static double spline_at(const pursuit *work, const ridge *own, int64_t row, double *bases) {
    double score = 0;
    for (int64_t k = 0; k < work->width; k++)
        score += own->mix[k] * work->data->scores[row * work->width + k];
    const double scale = (BASES - 2) / (2.0 * REACH), place = (within_reach(score) + REACH) * scale;
    const int first = place < BASES - 3 ? (int)place : BASES - 3;
    const double t = place - first, *heights = own->heights + first;
    bases[first] = (1 - t) * (1 - t) / 2;
    bases[first + 2] = t * t / 2;
    bases[first + 1] = 1 - bases[first] - bases[first + 2];
    return fabs(score) > REACH
               ? 0
               : scale * ((1 - t) * (heights[1] - heights[0]) + t * (heights[2] - heights[1]));
}

static double ridge_row(void *context, int64_t row, double *design, double *target) {
    const pursuit *work = context;
    const double slope = spline_at(work, work->fitted, row, design);
    for (int64_t k = 0; k < work->turned_count; k++)
        design[BASES + k] = slope * work->data->scores[row * work->width + work->turned[k]];
    *target = work->data->residuals[row];
    return work->data->weights[row];
}

/* Fits the heights, and moves the turned columns' parts in the mix. With `prunes`, those of them
 * that are within chance of 0 become 0. */
static ew_status step(const ew_host *host, pursuit *work, bool prunes, ridge *own) {
    const int width = (int)(BASES + work->turned_count);
    double penalties[BASES + MOST_MIXED];
    for (int k = 0; k < width; k++)
        penalties[k] = 0.3;
    work->fitted = own;
    ew_regression fit;
    EW_TRY(ew_regression_fit(
        host, &(ew_regression_problem){work->data->count, width, 0, penalties, ridge_row, work},
        &fit));
    own->squares = fit.noise * fit.noise * (work->rows - width);
    for (int k = 0; k < BASES; k++)
        own->heights[k] = fit.coefficients[k];
    if (prunes)
        LAPACKE_dpotri_work(LAPACK_COL_MAJOR, 'U', width, fit.factor, width);
    for (int64_t k = BASES; k < width; k++) {
        double *part = &own->mix[work->turned[k - BASES]];
        *part += fit.coefficients[k];
        if (prunes &&
            *part * *part < COLUMN_COST * fit.noise * fit.noise * fit.factor[k * (width + 1)])
            *part = 0;
    }
    standardise(work, own->mix);
    host->release(host, fit.coefficients);
    host->release(host, fit.factor);
    return EW_OK;
}

/* The largest part stays, which fixes the mix's scale. */
static void choose_turned(pursuit *work, const ridge *own, bool all) {
    int64_t largest = 0;
    for (int64_t k = 0; k < work->width; k++)
        largest = fabs(own->mix[k]) > fabs(own->mix[largest]) ? k : largest;
    work->turned_count = 0;
    for (int64_t k = 0; k < work->width; k++)
        if (k != largest && (all || own->mix[k] != 0))
            work->turned[work->turned_count++] = k;
}

static ew_status try_guess(const ew_host *host, pursuit *work, const double *mix, ridge *best) {
    ridge guess = {0};
    memcpy(guess.mix, mix, work->width * sizeof *mix);
    standardise(work, guess.mix);
    work->turned_count = 0;
    EW_TRY(step(host, work, false, &guess));
    *best = guess.squares < best->squares ? guess : *best;
    return EW_OK;
}

/* A curve's third derivative shows in the residuals' product with a cubic Hermite polynomial. */
static ridge cubic_guess(const pursuit *work) {
    ridge guess = {0};
    for (int64_t i = 0; i < work->data->count; i++) {
        const double *x = work->data->scores + i * work->width;
        double length = -2 - (double)work->width;
        for (int64_t k = 0; k < work->width; k++)
            length += x[k] * x[k];
        for (int64_t k = 0; k < work->width; k++)
            guess.mix[k] += work->data->weights[i] * work->data->residuals[i] * length * x[k];
    }
    return guess;
}

/* The others are the linear fit, and the two ends of the principal Hessian directions (Li 1992). */
static ew_status guess_ridge(const ew_host *host, pursuit *work, const double *line, ridge *best) {
    const int width = (int)work->width;
    EW_TRY(try_guess(host, work, cubic_guess(work).mix, best));
    EW_TRY(try_guess(host, work, line, best));
    double hessian[MOST_MIXED * MOST_MIXED], spread[MOST_MIXED * MOST_MIXED];
    double curvatures[MOST_MIXED], spare[3 * MOST_MIXED];
    find_moments(work, work->data->residuals, hessian);
    for (int cell = 0; cell < width * width; cell++)
        spread[cell] = work->spread[cell] + (cell % (width + 1) ? 0 : 0.05);
    if (LAPACKE_dsygv_work(LAPACK_COL_MAJOR, 1, 'V', 'U', width, hessian, width, spread, width,
                           curvatures, spare, EW_COUNT(spare)))
        return EW_OK;
    EW_TRY(try_guess(host, work, hessian, best));
    return try_guess(host, work, hessian + (work->width - 1) * width, best);
}

static bool is_one_column(const ridge *own) {
    double largest = 0, total = 0;
    for (int k = 0; k < MOST_MIXED; k++) {
        largest = fmax(largest, own->mix[k] * own->mix[k]);
        total += own->mix[k] * own->mix[k];
    }
    return largest >= ONE_COLUMN * total;
}

static ew_status turn(const ew_host *host, pursuit *work, ridge *own) {
    for (int k = 0; k < STEPS && !is_one_column(own); k++) {
        choose_turned(work, own, k < STEPS - 1);
        EW_TRY(step(host, work, k == STEPS - 2, own));
    }
    work->turned_count = 0;
    return step(host, work, false, own);
}

static void subtract(const pursuit *work, const ridge *own) {
    for (int64_t i = 0; i < work->data->count; i++) {
        double bases[BASES] = {0};
        spline_at(work, own, i, bases);
        for (int k = 0; k < BASES; k++)
            work->data->residuals[i] -= own->heights[k] * bases[k];
    }
}

ew_status pursue(const ew_host *host, const pursuit_data *data, const double *line,
                 float mixes[MOST_MIXES][MOST_MIXED], int64_t *count) {
    pursuit work = {data, .width = data->width};
    double squares = 0;
    for (int64_t i = 0; i < data->count; i++) {
        work.rows += data->weights[i];
        squares += data->weights[i] * data->residuals[i] * data->residuals[i];
    }
    if (work.rows < 4 * (BASES + MOST_MIXED))
        return EW_OK;
    find_moments(&work, NULL, work.spread);
    for (int k = 0; k < MOST_RIDGES && *count < MOST_MIXES; k++) {
        ridge best = {.squares = squares};
        EW_TRY(guess_ridge(host, &work, line, &best));
        if (!(work.rows * log(squares / best.squares) > data->least_gain + (double)work.width))
            break;
        EW_TRY(turn(host, &work, &best));
        if (!(work.rows * log(squares / best.squares) > data->least_gain))
            break;
        subtract(&work, &best);
        squares = best.squares;
        if (is_one_column(&best))
            continue;
        for (int64_t j = 0; j < work.width; j++)
            mixes[*count][j] = (float)best.mix[j];
        ++*count;
    }
    return EW_OK;
}
