#include "leftovers.h"

#include "checks.h"

static ew_status check_all(averages given) {
    EW_TRY(allow_for_groups(&given));
    EW_TRY(allow_for_cycles(&given));
    return allow_for_gaps(&given);
}

ew_status allow_for_leftovers_of_arms(writer *out, const ew_question *question, const weighting *by,
                                      ew_estimate *effects) {
    return check_all((averages){out, question, by, .effects = effects});
}

ew_status allow_for_leftovers_of_dose(writer *out, const ew_question *question,
                                      const effect_scores *scores, ew_estimate *slope) {
    return check_all((averages){out, question, .effects = slope, .usual = scores});
}
