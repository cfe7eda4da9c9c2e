/* A pair is taken for either of two reasons. Its product with the residuals stands out among all
 * pairs'. Or its columns are among the strongest, and the pairs of such columns together pass the
 * score test of a variance component (Lin 1997). */
#include "pairs.h"

#include <elsewise/sdk/dense.h>
#include <elsewise/sdk/statistics.h>

enum { ROWS_FOR_A_PAIR = 10 };

/* A pair stands out if its squared score is this much above the largest that luck gives. */
static const double CLEAR_MARGIN = 3;

typedef struct {
    const training *data;
    term_list *list;
    ew_ranked *lines; /* the terms, from the strongest column's */
    int64_t count;

    /* Upper triangles over the lines: each pair's product with the residuals, and its variance. */
    double *scores, *variances;
} pairing;

static void rank_lines(pairing *work, const double *coefficients) {
    for (int64_t k = 1; k < work->list->count; k++) {
        if (work->list->terms[k].kind != CURVE)
            work->lines[work->count++].index = k;
        work->lines[work->count - 1].key += coefficients[k] * coefficients[k];
    }
    ew_sort_ranked(work->lines, work->count);
}

static const term *line_at(const pairing *work, int64_t place) {
    return &work->list->terms[work->lines[place].index];
}

/* Three blocks, whose sums of products are the scores' two signs and their variances. */
EW_VECTORISED static void weigh_line(const float *line, const float *residuals, float *restrict up,
                                     float *restrict down, float *restrict squares) {
    for (int i = 0; i < BLOCK; i++) {
        const float value = line[i] * sqrtf(fabsf(residuals[i]));
        up[i] = residuals[i] > 0 ? value : 0;
        down[i] = value - up[i];
        squares[i] = value * value;
    }
}

static ew_status score_pairs(const ew_host *host, pairing *work, const float *residuals,
                             double freedom) {
    const int64_t cells = work->count * work->count, size = work->count * BLOCK;
    const int64_t rows = work->list->rows;
    float *blocks = EW_NEW(host, float, 3 * size + EW_DENSE_SLACK);
    double *sums = work->scores = EW_NEW(host, double, 3 * cells);
    if (!blocks || !sums)
        return EW_FAILED;
    for (int64_t first = 0; first < rows; first += BLOCK) {
        const int64_t count = least(BLOCK, rows - first);
        float own[BLOCK] = {0}, line[BLOCK] = {0};
        for (int64_t i = 0; i < count; i++)
            own[i] = residuals[first + i];
        for (int64_t k = 0; k < work->count; k++) {
            float *up = blocks + k * BLOCK;
            look_up(line_at(work, k), work->data->bins, first, count, line);
            weigh_line(line, own, up, up + size, up + 2 * size);
        }
        for (int part = 0; part < 3; part++)
            ew_add_gram(blocks + part * size, BLOCK, work->count, sums + part * cells);
    }
    work->variances = sums + 2 * cells;
    const double unfitted = fmax(1 - freedom / total_weight(work->data, rows), 0.5);
    for (int64_t cell = 0; cell < cells; cell++) {
        sums[cell] -= sums[cells + cell];
        work->variances[cell] *= unfitted;
    }
    host->release(host, blocks);
    return EW_OK;
}

/* Pairs are known by their cell, and so come in the order of their weaker column. The intercept's
 * kind marks a cell that is no pair. */
static int32_t kind_of(const pairing *work, int64_t cell) {
    const int64_t weaker = cell / work->count, stronger = cell % work->count;
    const int32_t kind = COVARIATE_PAIR + (line_at(work, weaker)->kind == DUMMY) +
                         (line_at(work, stronger)->kind == DUMMY);
    return stronger < weaker && (kind != FLAG_PAIR || work->data->bundle) ? kind : INTERCEPT;
}

/* Its variance becomes 0, so that it is taken once. */
static void take(const pairing *work, int64_t cell) {
    const term *line = line_at(work, cell % work->count);
    if (work->variances[cell] > 0)
        work->list->terms[work->list->count++] =
            (term){kind_of(work, cell), line->column, NULL, line, line_at(work, cell / work->count),
                   .relevance = 1};
    work->variances[cell] = 0;
}

/* The most pairs, from the first, whose squared scores are a standard error above their mean. */
static void take_strongest(const pairing *work, int32_t kind) {
    const int64_t limit = least(work->list->rows / ROWS_FOR_A_PAIR, PAIRS_OF_A_KIND);
    double excess = 0, variance = 0;
    int64_t end = 0;
    for (int64_t cell = 0, seen = 0; cell < work->count * work->count && seen < limit; cell++) {
        if (kind_of(work, cell) != kind)
            continue;
        seen++;
        excess += work->scores[cell] * work->scores[cell] - work->variances[cell];
        variance += 2 * work->variances[cell] * work->variances[cell];
        end = excess > sqrt(variance) ? cell + 1 : end;
    }
    for (int64_t cell = 0; cell < end; cell++)
        if (kind_of(work, cell) == kind)
            take(work, cell);
}

static void take_clearest(const pairing *work) {
    const double pairs = (double)work->count * (double)(work->count - 1) / 2;
    for (int taken = 0; taken < CLEAR_PAIRS && pairs > 0; taken++) {
        double highest = 2 * log(pairs) + CLEAR_MARGIN;
        int64_t best = -1;
        for (int64_t cell = 0; cell < work->count * work->count; cell++) {
            const double square = work->scores[cell] * work->scores[cell];
            if (work->variances[cell] > 0 && square > highest * work->variances[cell] &&
                kind_of(work, cell) != INTERCEPT)
                highest = square / work->variances[cell], best = cell;
        }
        if (best < 0)
            return;
        take(work, best);
    }
}

ew_status add_pairs(const ew_host *host, const training *data, const double *coefficients,
                    double freedom, const float *residuals, term_list *list) {
    pairing work = {data, list, .lines = EW_NEW(host, ew_ranked, list->count)};
    if (!work.lines)
        return EW_FAILED;
    rank_lines(&work, coefficients);
    EW_TRY(score_pairs(host, &work, residuals, freedom));
    for (int32_t kind = COVARIATE_PAIR; kind < KIND_COUNT; kind++)
        take_strongest(&work, kind);
    take_clearest(&work);
    host->release(host, work.lines);
    host->release(host, work.scores);
    return EW_OK;
}
