/* The smooth fit that boosting starts from: a penalised additive model, kept as a value for each
 * bin of each column. */
#ifndef BOOSTING_START_H
#define BOOSTING_START_H

#include "training.h"

enum { BINS = EW_MAX_CUTS + 1 };

typedef struct {
    float intercept;
    /* Layer 0 counts for every row, and layer 1 + d for rows whose dummy d is 1. Data too wide for
     * a regression has no layer. */
    int64_t layer_count;
    float *tables; /* layers x columns x BINS */
} smooth_start;

ew_status start_fit(const ew_host *host, const training *data, smooth_start *start);

/* Sets each row's score. */
void start_predict(const smooth_start *start, const ew_bins *bins, int64_t first_dummy,
                   int64_t width, float *scores);

#endif
