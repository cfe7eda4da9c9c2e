/* Stacking (Breiman 1996): a regression of the outcome on several models' out-of-fold predictions,
 *
 *     E[y] or log odds = the arm's intercept + sum of weight x prediction
 *
 * No weight is negative, and their sum is free. So it also calibrates: it undoes a model's
 * shrinkage, and gives the arm's mean where no model has learned anything. */
#ifndef SDK_CROSSFIT_BLEND_H
#define SDK_CROSSFIT_BLEND_H

#include <elsewise/data.h>
#include <elsewise/host.h>

enum { EW_MOST_BLENDED = 8 };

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

#endif
