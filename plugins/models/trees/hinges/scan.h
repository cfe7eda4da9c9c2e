/* The quick search: the best knots of one column, for a factor by which to multiply a parent. */
#ifndef HINGES_SCAN_H
#define HINGES_SCAN_H

#include "../histogram.h"
#include "term.h"

enum { FEWEST_ROWS = 8 }; /* on each side of a knot */

/* The rows in which a parent is not 0. A row's gradient is the parent times the residual, and its
 * curvature the parent's square. */
typedef struct {
    ew_row_set set;
    ew_moments *values, total;
} support;

ew_status support_new(const ew_host *host, int64_t rows, support *made);

/* Both arrays are multiplied by the roots of the weights. */
void find_support(const float *parent, const float *residuals, int64_t rows, support *found);

typedef struct {
    factor factor;
    double gain; /* in the sum of squares, beside the parent alone; 0 if there is no such factor */
} proposal;

enum { BEST_LINE, BEST_STEP, BEST_HINGE, PROPOSAL_COUNT };

void scan_column(const column_table *data, const support *parent, int32_t column,
                 proposal best[PROPOSAL_COUNT]);

#endif
