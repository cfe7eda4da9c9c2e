/* Cross-fitting (Chernozhukov et al. 2018): every row's expected outcomes and propensities, from
 * models that never saw it. The host does this for estimators, and shares the result among them. */
#ifndef SDK_CROSSFIT_CROSSFIT_H
#define SDK_CROSSFIT_CROSSFIT_H

#include <elsewise/estimator.h>

/* The request has its rows, models and `helpers` set. There are at most `folds` folds. */
ew_status ew_cross_fit(const ew_host *host, const ew_helper_request *request, int64_t folds,
                       uint64_t seed, ew_helpers *helpers);

#endif
