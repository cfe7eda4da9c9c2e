/* What both stages of the fit share. */
#ifndef BOOSTING_TRAINING_H
#define BOOSTING_TRAINING_H

#include "trees/kernels.h"
#include <math.h>

/* The rows are shuffled, so any stretch of them is a fair sample. */
typedef struct {
    const ew_cuts *cuts;
    const ew_bins *bins;
    int64_t first_dummy;
    const float *outcomes; /* standardised, or 0 and 1 */
    int binary, bundle;
} training;

/* Log odds stop here, so that a probability is never quite 0 or 1. */
static inline float probability_of(float log_odds) {
    const float limit = 14;
    return 1 / (1 + expf(log_odds < -limit ? limit : log_odds > limit ? -limit : -log_odds));
}

#endif
