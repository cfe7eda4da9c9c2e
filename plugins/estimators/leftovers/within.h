/* Effects from comparing rows only within groups, as fixed effects do. */
#ifndef LEFTOVERS_WITHIN_H
#define LEFTOVERS_WITHIN_H

#include "../effect.h"

typedef struct {
    const int32_t *of_row; /* a row in no group has a number of its own, from `count` up */
    int64_t count;
} grouping;

/* Fills the scores and the estimate of each effect, as score_effects does. An effect gets none if
 * its treatment varies in too few groups. The question's covariates must not hold the groups. */
ew_status score_within(const ew_host *host, const ew_question *question, int32_t target,
                       grouping groups, effect_scores *effects);

#endif
