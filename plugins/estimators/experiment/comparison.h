/* One metric in every arm, narrowed by the covariates where they help and are safe. */
#ifndef EXPERIMENT_COMPARISON_H
#define EXPERIMENT_COMPARISON_H

#include "covariates.h"
#include "metrics.h"
#include "tests.h"

typedef struct {
    writer out;
    unit_set units;
    covariate_set covariates;
    testing rule;
    double *scores, *expected; /* room for a value for each unit */
} experiment;

typedef struct {
    const metric *measured;
    arm_mean *plain, *arms; /* without the covariates, and as it is answered; they may be one */
    const char *suspect;    /* if the covariates would have moved it beyond chance */
} comparison;

/* Among all units or, with `groups` for the rows, those of one. */
ew_status compare_arms(const experiment *study, const metric *measured, const int32_t *groups,
                       int32_t group, comparison *made);

/* Whether it and the control have enough units, and clusters, for an interval. */
bool can_compare(const comparison *made, int64_t arm);

/* Its value is NAN unless the control's mean is above 0. */
ew_estimate lift_of(testing rule, const comparison *made, int64_t arm);

#endif
