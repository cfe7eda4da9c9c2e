/* A target weights each row's effect by a function h of its propensities e (Li, Morgan and
 * Zaslavsky 2018). Since h is estimated too, the efficient estimate of an arm's mean is
 *
 *     mean of the expected outcomes, weighted by `shares`
 *   + mean of the arm's own residuals, weighted by `multipliers`
 *
 *     target    h               share           multiplier
 *     all       1               1               h / (e of its own arm x chance of an outcome)
 *     treated   1 - e[0]        is treated
 *     control   e[0]            is a control
 *     overlap   1 / sum(1 / e)  h^2 / (e of its own arm)^2 */
#ifndef AIPW_TARGETS_H
#define AIPW_TARGETS_H

#include "population.h"

enum { TARGET_ALL, TARGET_TREATED, TARGET_CONTROL, TARGET_OVERLAP };
#define TARGET_NAMES "all|treated|control|overlap"

typedef struct {
    const population *people;
    int32_t target;
    const double *expected; /* rows x arms; NULL to compare the plain means */
    double *shares;
    double *multipliers; /* 0 for a row without an outcome */
    int64_t *clipped;    /* by arm: the rows whose multiplier was lowered */

    /* Of the residuals of all arms together. Both are 0 for a normal distribution. */
    double skewness, kurtosis, variance;
} weighting;

ew_status weigh_for_target(const ew_host *host, const population *people, int32_t target,
                           weighting *made);

/* For each arm's own outcomes, with no adjustment. */
ew_status weigh_plainly(const ew_host *host, const population *people, weighting *made);

static inline double expected_of(const weighting *by, int64_t row, int64_t arm) {
    return by->expected ? by->expected[row * by->people->rows.schema->treatment_count + arm] : 0;
}

/* NAN for a row without an outcome. */
static inline double residual_of(const weighting *by, int64_t row) {
    const ew_rows *rows = &by->people->rows;
    return rows->outcomes[row] - expected_of(by, row, rows->treatments[row]);
}

#endif
