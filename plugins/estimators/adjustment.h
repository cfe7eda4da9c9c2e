/* Says what moved an answer from its unadjusted value. No data can show whether a column came
 * before the treatment, so the reader is told which ones the answer rests on. */
#ifndef ESTIMATORS_ADJUSTMENT_H
#define ESTIMATORS_ADJUSTMENT_H

#include "decomposition.h"
#include "wording.h"

/* `effects` has one for each of the writer's, and `adjusted_for` names their parts. Give any
 * blocking finding first, so that a withheld effect is not quoted. */
ew_status tell_adjustments(writer *out, const ew_schema *adjusted_for, const adjustment *effects);

#endif
