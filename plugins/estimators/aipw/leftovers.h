/* Whether a category of many small levels still confounds the effect. Helper models shrink such
 * levels away, and the interval does not allow for that. */
#ifndef AIPW_LEFTOVERS_H
#define AIPW_LEFTOVERS_H

#include "../wording.h"
#include "means.h"

/* Warns of each such column, with how far the effect would move. `means` has one for each arm. */
ew_status check_leftovers(writer *out, scope whole, const arm_mean *means);

#endif
