/* Every metric and variant against the control: the estimates, the answer and its plots. */
#ifndef EXPERIMENT_SCORECARD_H
#define EXPERIMENT_SCORECARD_H

#include "comparison.h"

/* The first comparison is the outcome's. If the experiment `is_void`, it gives only the effects and
 * lifts, for the host to withhold. */
ew_status give_scorecard(experiment *study, const comparison *all, int64_t count, bool is_void);

#endif
