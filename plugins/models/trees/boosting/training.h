/* What both stages of the fit share. */
#ifndef BOOSTING_TRAINING_H
#define BOOSTING_TRAINING_H

#include "../kernels.h"
#include <math.h>

enum {
    FOLDS = 3,
    FOLDED_ROWS = 1 << 13, /* above this, one held-out part is sure enough */
    WINDOW = 1 << 16,      /* the most rows that one tree is grown on, or judged on */
};

/* The rows are shuffled, so any stretch of them is a fair sample. */
typedef struct {
    const ew_cuts *cuts;
    const ew_bins *bins;
    int64_t first_mix, first_dummy;
    const float *outcomes; /* standardised, or 0 and 1 */
    const float *weights;  /* they add up to the effective number of rows; NULL if all are 1 */
    const int32_t *arms;   /* NULL unless they are many */
    int binary, bundle, clustered;
    int64_t fold_starts[FOLDS + 1]; /* of the rows that each fold holds out, and then their end */
} training;

typedef struct {
    int64_t first, end;
} row_range;

static inline int64_t least(int64_t a, int64_t b) {
    return a < b ? a : b;
}

static inline float weight_at(const training *data, int64_t row) {
    return data->weights ? data->weights[row] : 1;
}

/* Of the first `count` rows. */
static inline double total_weight(const training *data, int64_t count) {
    double total = 0;
    for (int64_t i = 0; data->weights && i < count; i++)
        total += data->weights[i];
    return data->weights ? total : (double)count;
}

static inline int64_t fold_count(const training *data) {
    return data->bins->count <= FOLDED_ROWS ? FOLDS : 1;
}

/* The rows that some fold holds out, which are the first ones. */
static inline int64_t judged_rows(const training *data) {
    return data->fold_starts[fold_count(data)];
}

static inline row_range held_out_by(const training *data, int64_t fold) {
    return (row_range){data->fold_starts[fold], data->fold_starts[fold + 1]};
}

#endif
