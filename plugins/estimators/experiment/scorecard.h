/* Every metric and variant against the control: the estimates, the answer and its plots. */
#ifndef EXPERIMENT_SCORECARD_H
#define EXPERIMENT_SCORECARD_H

#include "comparison.h"

/* The first comparison is the outcome's. With `figures_only`, it gives the estimates alone. */
ew_status give_scorecard(experiment *study, const comparison *all, int64_t count,
                         bool figures_only);

#endif
