/* The confounding that groups of rows leave behind. Helper models shrink a category's small levels
 * away and never see the clusters, and the usual interval allows for neither. */
#ifndef AIPW_LEFTOVERS_H
#define AIPW_LEFTOVERS_H

#include "../wording.h"
#include "means.h"

/* Gives the effect within such groups, and stretches each arm's interval to hold that one's. */
ew_status allow_for_leftovers(writer *out, const ew_question *question, const weighting *by,
                              const arm_mean *means, ew_estimate *effects);

#endif
