/* Callaway and Sant'Anna (2021): each cohort's change from its base period to each other period,
 * less that of its controls, and the means of these contrasts. */
#ifndef PANEL_EVENT_STUDY_H
#define PANEL_EVENT_STUDY_H

#include "average.h"
#include "panel.h"

typedef struct {
    const panel *data;
    bool uses_not_yet;    /* whether units are controls until they adopt */
    int32_t anticipation; /* the base period is this far before the last untreated one */
    bool tilts;
    int covariate_count;
    int64_t *covariates; /* features */

    const int32_t *group_of_row; /* if set, only the units whose first row is in `group` count */
    int32_t group;
} did_plan;

typedef struct {
    summary overall;
    summary *cohorts; /* by period of adoption */

    /* By periods since adoption, from `earliest`. That at `base` is 0 by construction. */
    int64_t count, earliest, base;
    summary *events;
    double *covariance; /* of the events and then the overall mean, in a square of count + 1 */

    int64_t treated_rows;        /* those that were compared */
    double unadjusted, stranded; /* as for a contrast */
} event_study;

/* For a group, it gives only the overall mean. */
ew_status study_events(const ew_host *host, const did_plan *plan, event_study *found);

static inline double covariance_at(const event_study *study, int64_t a, int64_t b) {
    return a < b ? study->covariance[b * (study->count + 1) + a]
                 : study->covariance[a * (study->count + 1) + b];
}

#endif
