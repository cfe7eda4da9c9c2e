/* What the report draws of one model's estimates. Each function gives new JSON. */
#ifndef CORE_ANALYSIS_PLOTS_H
#define CORE_ANALYSIS_PLOTS_H

#include "run/metrics.h"

/* For each effect: rows evenly spaced from its lowest estimate to its highest, with their
 * intervals, and the shares of all rows whose intervals lie above and below zero. */
json_t *plot_effects(const ew_host *host, const scored_split *scored);

/* By policy, then by metric: its values as the rejection rate rises from 0 to 0.9. */
json_t *plot_rejection(const predictor *fitted, const scored_split *scored);

#endif
