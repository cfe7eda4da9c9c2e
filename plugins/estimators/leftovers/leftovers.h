/* Confounding that the file records and the helper models leave behind. Each check finds the effect
 * from comparisons that are free of it, and stretches the average effect's interval to hold that.
 */
#ifndef LEFTOVERS_LEFTOVERS_H
#define LEFTOVERS_LEFTOVERS_H

#include "../aipw/means.h"
#include "../wording.h"
#include "within.h"

typedef struct {
    writer *out;
    const ew_question *question;
    ew_estimate *effects; /* of each arm but the control, or the one slope */
} averages;

/* small_groups.c. Helpers shrink a category's small levels away, and never see the clusters. */
ew_status allow_for_groups(const averages *given, int32_t target);

/* cycles.c. Helpers cannot find the hour, the weekday or the month in a date. */
ew_status allow_for_cycles(const averages *given, int32_t target);

/* gaps.c. Rows that lack a covariate cannot be adjusted for it. A dose has no weighting. */
ew_status allow_for_gaps(const averages *given, const weighting *by);

/* stretch.c */

typedef struct {
    const char *quantity;
    ew_estimate estimate;
    const char *comparison; /* as in "rows within clusters" */
    const char *alarm;      /* a headline, which makes it a warning; or NULL */
} second_opinion;

/* The level of a test whose arms share one small chance of a false alarm. */
double alarm_level(const ew_schema *schema);

/* Gives the opinion, tells of it, and stretches the arm's interval. */
ew_status stretch(const averages *given, int64_t arm, second_opinion opinion);

/* The same for each effect that differs within the groups from its `usual` one. Of the opinion's
 * estimate, only the group is read. */
ew_status stretch_if_groups_disagree(const averages *given, int32_t target,
                                     const effect_scores *usual, grouping groups,
                                     second_opinion opinion);

#endif
