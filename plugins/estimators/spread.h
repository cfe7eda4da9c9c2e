/* How a model's effects, and its doubt about them, are spread over a split's rows. */
#ifndef ESTIMATORS_SPREAD_H
#define ESTIMATORS_SPREAD_H

#include "scores.h"
#include "wording.h"

/* Says for how many rows the model is sure of the effect's sign and, if the effects vary, plots
 * them from the lowest to the highest, beside the average of any `scores`. */
ew_status describe_spread(writer *out, const ew_question *question, int32_t split,
                          const robust_scores *scores);

#endif
