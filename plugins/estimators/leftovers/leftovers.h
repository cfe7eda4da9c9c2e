/* Confounding that the file records and the helper models leave behind. Each check finds the effect
 * from comparisons that are free of it, and stretches the average effect's interval to hold that.
 */
#ifndef LEFTOVERS_LEFTOVERS_H
#define LEFTOVERS_LEFTOVERS_H

#include "../effect.h"
#include "../wording.h"

/* `effects` has one for each arm but the control. */
ew_status allow_for_leftovers_of_arms(writer *out, const ew_question *question, const weighting *by,
                                      ew_estimate *effects);

ew_status allow_for_leftovers_of_dose(writer *out, const ew_question *question,
                                      const effect_scores *scores, ew_estimate *slope);

#endif
