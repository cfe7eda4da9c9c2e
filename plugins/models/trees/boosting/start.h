/* The smooth fit that boosting starts from: a penalised additive model with products of pairs of
 * columns, kept as values for each bin of each column. */
#ifndef BOOSTING_START_H
#define BOOSTING_START_H

#include "training.h"

enum { BINS = EW_MAX_CUTS + 1 };

typedef struct {
    float intercept;
    int64_t width;          /* 0 for data too wide for a regression */
    float *effects, *lines; /* width x BINS */

    /* Each pair of columns adds the product of their lines and its weight. */
    int64_t pair_count;
    int32_t *pairs; /* pair_count x 2 */
    float *weights;
} smooth_start;

ew_status start_new(const ew_host *host, int64_t columns, int64_t pair_count, smooth_start *start);

/* Also fills `fold_scores`, folds x stride, from refits that leave each fold's rows out. */
ew_status start_fit(const ew_host *host, const training *data, smooth_start *start,
                    float *fold_scores);

/* Makes its scores `weight` times what they were, plus 1 - `weight` times `score`. */
void start_shrink(smooth_start *start, float weight, float score);

/* The score that suits all rows best. */
float constant_score(const training *data);

/* Sets each row's score. */
void start_predict(const smooth_start *start, const ew_bins *bins, float *scores);

#endif
