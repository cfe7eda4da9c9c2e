/* Which columns a model's predicted effects depend on. This describes the model; whether the
 * dependence is real is for the held-out rows to say. */
#ifndef CORE_ANALYSIS_DRIVERS_H
#define CORE_ANALYSIS_DRIVERS_H

#include "run/metrics.h"

/* Adds "drivers" to `plots`: the leading source columns, each with its share of the dependence and,
 * for the first few, the effects in its subgroups. For arms only. */
ew_status find_drivers(const ew_host *host, const predictor *fitted, const scored_split *scored,
                       json_t *plots);

#endif
