#include "histogram.h"

#include <string.h>

/* A row has a code of CODE_BITS for each graded column, and one for each CODE_BITS flags. GROUP
 * codes lie together and are counted in one pass: alone, each sum would wait for the last. A code
 * is kept as its cell's place among floats, which saves a shift. */
enum { CODE_BITS = 5, CELLS = 1 << CODE_BITS, GROUP = 8, LANES = 4 };

typedef float floats __attribute__((vector_size(4 * LANES)));
typedef int32_t ints __attribute__((vector_size(4 * LANES)));

static int64_t code_count(const ew_coarse *coarse) {
    return coarse->graded + (coarse->width - coarse->graded + CODE_BITS - 1) / CODE_BITS;
}

/* A row's code lies GROUP bytes after the last row's. */
static uint8_t *codes_of(const ew_coarse *coarse, int64_t code) {
    return coarse->codes + code / GROUP * GROUP * coarse->rows + code % GROUP;
}

static void encode(const ew_bins *bins, const ew_cuts *cuts, const ew_coarse *coarse) {
    const int64_t rows = coarse->rows;
    for (int64_t k = 0; k < coarse->width; k++) {
        const uint8_t *column = ew_bins_column(bins, coarse->columns[k]);
        const int64_t flag = k - coarse->graded;
        uint8_t *codes = codes_of(coarse, flag < 0 ? k : coarse->graded + flag / CODE_BITS);
        const int place = LANES << (flag < 0 ? 0 : flag % CODE_BITS);
        int dropped = 0;
        while (cuts->counts[coarse->columns[k]] >> dropped >= CELLS)
            dropped++;
        for (int64_t i = 0; i < rows; i++)
            codes[i * GROUP] |= (column[i] >> dropped) * place;
    }
    /* Spare codes change from row to row, so that they hold nothing up. */
    for (int64_t code = code_count(coarse); code % GROUP; code++) {
        uint8_t *codes = codes_of(coarse, code);
        for (int64_t i = 0; i < rows; i++)
            codes[i * GROUP] = i % CELLS * LANES;
    }
}

ew_status ew_coarse_new(const ew_host *host, const ew_bins *bins, const ew_cuts *cuts,
                        const int32_t *columns, int64_t count, ew_coarse *coarse) {
    *coarse = (ew_coarse){bins->count, .columns = EW_NEW(host, int32_t, count)};
    if (!coarse->columns)
        return EW_FAILED;
    for (int flags = 0; flags < 2; flags++) {
        coarse->graded = coarse->width;
        for (int32_t k = 0; k < count; k++) {
            const int32_t column = columns ? columns[k] : k;
            if (flags ? cuts->counts[column] == 1 : cuts->counts[column] > 1)
                coarse->columns[coarse->width++] = column;
        }
    }
    const int64_t codes = (code_count(coarse) + GROUP - 1) / GROUP * GROUP;
    coarse->size = codes * CELLS;
    coarse->codes = EW_NEW(host, uint8_t, (codes * coarse->rows));
    if (!coarse->codes)
        return EW_FAILED;
    encode(bins, cuts, coarse);
    return EW_OK;
}

void ew_coarse_release(const ew_host *host, const ew_coarse *coarse) {
    host->release(host, coarse->columns);
    host->release(host, coarse->codes);
}

void ew_histogram_fill(const ew_coarse *coarse, ew_row_set set, ew_moments *histogram) {
    memset(histogram, 0, coarse->size * sizeof *histogram);
    for (int64_t code = 0; code < coarse->size / CELLS; code += GROUP) {
        const uint8_t *group = codes_of(coarse, code) + set.first * GROUP;
        float *cells = (float *)(histogram + code * CELLS);
        for (int64_t k = 0; k < set.count; k++) {
            const uint8_t *codes = group + (int64_t)set.rows[k] * GROUP;
            const ew_moments row = set.values[set.rows[k]];
#pragma GCC unroll 8
            for (int64_t j = 0; j < GROUP; j++)
                *(ew_moments *)(cells + j * CELLS * LANES + codes[j]) += row;
        }
    }
}

/* The scores of four splits, or 0 for one that leaves too few rows on a side. */
static inline floats split_scores(ew_leaf_rule rule, const ew_moments left[LANES],
                                  ew_moments total) {
#define ACROSS(part) ((floats){left[0][part], left[1][part], left[2][part], left[3][part]})
    const floats gradient = ACROSS(EW_GRADIENT), curvature = ACROSS(EW_CURVATURE),
                 rows = ACROSS(EW_ROWS);
#undef ACROSS
    const floats rest = total[EW_GRADIENT] - gradient;
    const floats scores = gradient * gradient / (curvature + rule.ridge) +
                          rest * rest / (total[EW_CURVATURE] - curvature + rule.ridge);
    return (floats)((ints)scores & (rows >= rule.fewest_rows) &
                    (rows <= total[EW_ROWS] - rule.fewest_rows));
}

/* Of the splits after each of `count` cells, a multiple of four. Gives that cell in `place`. */
static inline float best_score(ew_leaf_rule rule, const ew_moments *cells, int32_t count,
                               ew_moments total, int32_t *place) {
    ew_moments left[LANES] = {0};
    floats highest = {0};
    ints places = {0};
    for (int32_t cell = 0; cell < count; cell += LANES) {
#pragma GCC unroll 4
        for (int k = 0; k < LANES; k++)
            left[k] = left[(k + LANES - 1) % LANES] + cells[cell + k];
        const floats scores = split_scores(rule, left, total);
        const ints better = scores > highest;
        highest = (floats)((better & (ints)scores) | (~better & (ints)highest));
        places = (better & cell) | (~better & places);
    }
    int lane = 0;
    for (int k = 1; k < LANES; k++)
        lane = highest[k] > highest[lane] ? k : lane;
    *place = places[lane] + lane;
    return highest[lane];
}

/* The sums over the rows that have each flag of a code. The highest flag's are the upper half of
 * the cells, and adding the halves leaves the cells of the other flags. */
static void flag_sums(const ew_moments *cells, ew_moments *sums) {
    ew_moments folded[CELLS / 2];
    for (int flag = CODE_BITS - 1; flag >= 0; flag--, cells = folded) {
        ew_moments sum = {0};
        for (int k = 0; k < 1 << flag; k++) {
            sum += cells[k + (1 << flag)];
            folded[k] = cells[k] + cells[k + (1 << flag)];
        }
        sums[flag] = sum;
    }
}

void ew_histogram_gains(const ew_coarse *coarse, const ew_moments *histogram, ew_moments total,
                        ew_leaf_rule rule, float *gains) {
    int64_t k = 0;
    for (; k < coarse->graded; k++, histogram += CELLS)
        gains[k] = best_score(rule, histogram, CELLS, total, &(int32_t){0});
    for (; k < coarse->width; histogram += CELLS) {
        ew_moments sums[2 * LANES] = {0};
        flag_sums(histogram, sums);
        const floats low = split_scores(rule, sums, total),
                     high = split_scores(rule, sums + LANES, total);
        for (int flag = 0; flag < CODE_BITS && k < coarse->width; flag++)
            gains[k++] = flag < LANES ? low[flag] : high[flag - LANES];
    }
    const float unsplit = ew_leaf_score(rule, total);
    for (k = 0; k < coarse->width; k++)
        gains[k] = gains[k] > unsplit ? gains[k] - unsplit : 0;
}

void ew_consider_cut(ew_leaf_rule rule, ew_cut tried, ew_moments total, ew_cut *best) {
    const ew_moments right = total - tried.left;
    tried.gain =
        ew_leaf_score(rule, tried.left) + ew_leaf_score(rule, right) - ew_leaf_score(rule, total);
    if (tried.left[EW_ROWS] >= rule.fewest_rows && right[EW_ROWS] >= rule.fewest_rows &&
        tried.gain > best->gain)
        *best = tried;
}

void ew_consider_column(const ew_bins *bins, const ew_cuts *cuts, int32_t column, ew_row_set set,
                        ew_moments total, ew_leaf_rule rule, ew_cut *best) {
    const uint8_t *own = ew_bins_column(bins, column) + set.first;
    const int32_t count = (cuts->counts[column] / LANES + 1) * LANES;
    ew_moments cells[EW_MAX_CUTS + 1];
    memset(cells, 0, count * sizeof *cells);
    for (int64_t k = 0; k < set.count; k++)
        cells[own[set.rows[k]]] += set.values[set.rows[k]];
    ew_cut tried = {.column = column};
    best_score(rule, cells, count, total, &tried.cut);
    for (int32_t bin = 0; bin <= tried.cut; bin++)
        tried.left += cells[bin];
    ew_consider_cut(rule, tried, total, best);
}
