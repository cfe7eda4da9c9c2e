/* Poor overlap that one covariate explains: a part of its range in which an arm has no row at all.
 */
#ifndef SURVIVAL_GAP_H
#define SURVIVAL_GAP_H

#include "../aipw/means.h"
#include "../wording.h"

/* If there is one and it spoils the target, gives a blocking finding that names it, and the effects
 * on the rest of the rows. */
ew_status check_gap(writer *out, const ew_question *question, scope whole, bool *found);

#endif
