/* Each arm's survival in the target at the timeline's points, and what follows from two curves. */
#ifndef SURVIVAL_CURVES_H
#define SURVIVAL_CURVES_H

#include "../aipw/means.h"
#include "pseudo.h"

typedef struct {
    arm_mean means[MOST_POINTS]; /* as estimated; their shifts lie end to end */

    /* From 0 to 1 and never rising. The band holds at all the points at once. */
    double values[MOST_POINTS], band_low[MOST_POINTS], band_high[MOST_POINTS];
} curve;

/* Walks to the horizon. `whole` must read the walk's `pseudo` and `survival`. */
ew_status trace_curves(const ew_host *host, scope whole, walk *along, uint64_t seed, curve *arms);

/* With an interval for that point alone. */
ew_estimate survival_at(const curve *arm, int point, double level);

/* Of the log of the ratio that Cox's model would find up to the horizon in a trial of the target,
 * with equal arms and no censoring. The value is not finite if a curve never falls. */
ew_status log_hazard_ratio(const ew_host *host, scope whole, int point_count, const curve *arm,
                           const curve *base, ew_estimated_mean *ratio);

#endif
