/* A toy model, for a sampler to fit and for a policy to judge while they are checked. */
#ifndef CLI_CHECK_STAND_IN_H
#define CLI_CHECK_STAND_IN_H

#include "pipeline/component.h"

const ew_component *stand_in_model(bool with_draws);

/* Its answer to a query, had it learned `level`. */
void stand_in_answer(double level, const ew_query *query, const ew_draws *draws);

#endif
