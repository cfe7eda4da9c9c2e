/* An effect from comparing rows within clusters or the levels of a category, as fixed effects do.
 */
#ifndef AIPW_WITHIN_H
#define AIPW_WITHIN_H

#include "targets.h"

typedef struct {
    const population *people; /* with helper models that never saw the levels */
    const double *shares;     /* of the target */
    const int32_t *levels;    /* by row; one that has none gets its own, from `level_count` up */
    int64_t level_count;
} stratified;

/* Of an arm against the control, with a score for each row. If too few levels have both, the value
 * is NAN and there are no scores. */
ew_status effect_within_levels(const ew_host *host, const stratified *study, int64_t arm,
                               double *scores, measured *effect);

#endif
