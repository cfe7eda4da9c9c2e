/* What a reader needs to check the estimate: the arms' sizes, the balance and each row's scores. */
#ifndef AIPW_EVIDENCE_H
#define AIPW_EVIDENCE_H

#include "../wording.h"
#include "means.h"

/* Each array has a mean for each arm. */
ew_status describe_arms(writer *out, const weighting *by, const arm_mean *adjusted,
                        const arm_mean *plain);

ew_status give_balance(writer *out, const weighting *by);
ew_status give_scores(const writer *out, const weighting *by);

#endif
