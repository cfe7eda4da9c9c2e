/* Cross-fitting: predictions for every row from fits that never saw it, or its cluster. An
 * estimator should first ask the host for its helpers, which are shared and cached. No struct here
 * ever grows. */
#ifndef ELSEWISE_SDK_FOLDS_H
#define ELSEWISE_SDK_FOLDS_H

#include <elsewise/model.h>

#ifdef __cplusplus
extern "C" {
#endif

enum { EW_MOST_BLENDED = 8 };

/* Stacking (Breiman 1996): a regression of the outcome on several models' out-of-fold predictions,
 *
 *     E[y] or log odds = the arm's intercept + sum of weight x prediction
 *
 * No weight is negative, and their sum is free. So it also calibrates: it undoes a model's
 * shrinkage, and gives the arm's mean where no model has learned anything. */
typedef struct {
    int64_t count;
    int logistic;
    double weights[EW_MOST_BLENDED];
    double *intercepts; /* one for each arm */
} ew_blend;

/* `predictions` are `count` tables of rows x arms. A row whose outcome is NAN takes no part. */
ew_status ew_blend_fit(const ew_host *host, const ew_rows *rows, int64_t count,
                       const double *predictions, ew_blend *blend);

/* The members' predictions lie `stride` apart. */
double ew_blend_apply(const ew_blend *blend, int64_t arm, const double *predictions,
                      int64_t stride);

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

/* A model's extension: it is a blend of other models. Cross-fitting then fits those, and weighs
 * them on its own folds (the short-stacking of Ahrens, Hansen, Schaffer and Wiemann), which saves
 * the folds within folds that the model would need alone. */
#define EW_MODEL_STACK "elsewise.model.stack/0"

typedef struct {
    ew_members (*members)(const void *settings, const ew_rows *rows);
    /* These are the two above. They come from the plugin so that the host need not link OpenBLAS.
     */
    ew_status (*fit_blend)(const ew_host *host, const ew_rows *rows, int64_t count,
                           const double *predictions, ew_blend *blend);
    double (*apply_blend)(const ew_blend *blend, int64_t arm, const double *predictions,
                          int64_t stride);
} ew_model_stack;

#ifdef __cplusplus
}
#endif

#endif
