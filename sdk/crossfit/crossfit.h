/* Cross-fitting (Chernozhukov et al. 2018): every row's expected outcomes and propensities, from
 * models that never saw it. The host does this for estimators, and shares the result among them. */
#ifndef SDK_CROSSFIT_CROSSFIT_H
#define SDK_CROSSFIT_CROSSFIT_H

#include "crossfit/folds.h"

#include <elsewise/estimator.h>

/* A model's extension: it is a blend of other models. Cross-fitting then fits those, and weighs
 * them on its own folds (the short-stacking of Ahrens, Hansen, Schaffer and Wiemann), which saves
 * the folds within folds that the model would need alone. */
#define EW_MODEL_STACK "elsewise.model.stack/0"

typedef struct {
    ew_members (*members)(const void *settings, const ew_rows *rows);
    /* These are blend.h's. They come from the plugin so that the host need not link OpenBLAS. */
    ew_status (*fit_blend)(const ew_host *host, const ew_rows *rows, int64_t count,
                           const double *predictions, ew_blend *blend);
    double (*apply_blend)(const ew_blend *blend, int64_t arm, const double *predictions,
                          int64_t stride);
} ew_model_stack;

typedef struct {
    const ew_component *model;
    const ew_model_stack *stack; /* NULL for a plain model */
    const void *settings;
} ew_helper_model;

/* The request has its rows and `helpers` set. There are at most `folds` folds. */
ew_status ew_cross_fit(const ew_host *host, const ew_helper_request *request,
                       ew_helper_model outcome, ew_helper_model propensity, int64_t folds,
                       uint64_t seed, ew_helpers *helpers);

#endif
