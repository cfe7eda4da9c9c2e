/* Finds the columns on which a set of rows is worth splitting, from sums over coarse bins. The
 * exact cut is left to a second look at those few columns. */
#ifndef TREES_HISTOGRAM_H
#define TREES_HISTOGRAM_H

#include "bins.h"

/* Sums over rows, which one vector instruction adds. */
typedef float ew_moments __attribute__((vector_size(16)));
enum { EW_GRADIENT, EW_CURVATURE, EW_ROWS };

typedef struct {
    float ridge, fewest_rows;
} ew_leaf_rule;

/* By how much the best value for a leaf lowers the loss. */
static inline float ew_leaf_score(ew_leaf_rule rule, ew_moments sum) {
    return sum[EW_GRADIENT] * sum[EW_GRADIENT] / (sum[EW_CURVATURE] + rule.ridge);
}

/* Some columns' bins, merged to be few. Flags share a code among several. */
typedef struct {
    int64_t rows, width, graded; /* the first `graded` columns are not flags */
    int32_t *columns;
    int64_t size; /* of a histogram, in moments */
    uint8_t *codes;
} ew_coarse;

/* Of the `count` listed columns, or of the first so many for NULL. Constant ones are left out. */
ew_status ew_coarse_new(const ew_host *host, const ew_bins *bins, const ew_cuts *cuts,
                        const int32_t *columns, int64_t count, ew_coarse *coarse);
void ew_coarse_release(const ew_host *host, const ew_coarse *coarse);

/* Rows are counted from `first`, and so are their `values`. */
typedef struct {
    int64_t first, count;
    int32_t *rows;
    const ew_moments *values;
} ew_row_set;

void ew_histogram_fill(const ew_coarse *coarse, ew_row_set set, ew_moments *histogram);

/* For each of the coarse columns, what its best split adds to the score of `total`; 0 if none. */
void ew_histogram_gains(const ew_coarse *coarse, const ew_moments *histogram, ew_moments total,
                        ew_leaf_rule rule, float *gains);

typedef struct {
    float gain;
    int32_t column, cut;
    ew_moments left;
} ew_cut;

/* Replaces `best` if parting `left` from the rest gains more. */
void ew_consider_cut(ew_leaf_rule rule, ew_cut tried, ew_moments total, ew_cut *best);

/* The same for every cut of a column. */
void ew_consider_column(const ew_bins *bins, const ew_cuts *cuts, int32_t column, ew_row_set set,
                        ew_moments total, ew_leaf_rule rule, ew_cut *best);

#endif
