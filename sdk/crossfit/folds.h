/* Predictions for every row from fits that never saw it, or its cluster. */
#ifndef SDK_CROSSFIT_FOLDS_H
#define SDK_CROSSFIT_FOLDS_H

#include "crossfit/blend.h"

#include <elsewise/model.h>

/* Models that are fitted side by side. Each one's predictions are averaged over the splits. */
typedef struct {
    int64_t count, splits;
    const ew_component *items[EW_MOST_BLENDED];
} ew_members;

/* The arm with the fewest clusters, or rows if there are none. There can be no more folds. */
ew_status ew_smallest_arm(const ew_host *host, const ew_rows *rows, int64_t *arm, int64_t *units);

typedef struct {
    ew_members members;
    double *predictions; /* members x rows x arms, which come zeroed */
} ew_fold_job;

/* Either job may have no members. A row whose outcome is NAN trains no outcome model. */
ew_status ew_predict_out_of_fold(const ew_host *host, const ew_rows *rows, int64_t folds,
                                 uint64_t seed, ew_fold_job outcome, ew_fold_job propensity);

#endif
