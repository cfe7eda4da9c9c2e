/* The checks for leftover confounding, and what they share. */
#ifndef LEFTOVERS_CHECKS_H
#define LEFTOVERS_CHECKS_H

#include "../aipw/means.h"
#include "../wording.h"
#include "within.h"

typedef struct {
    writer *out;
    const ew_question *question;
    const weighting *by;        /* NULL for a dose */
    ew_estimate *effects;       /* of each arm but the control, or the one slope */
    const effect_scores *usual; /* of the same; NULL until score_usual is called */
} averages;

static inline int32_t target_of(const averages *given) {
    return given->by ? given->by->target : TARGET_ALL;
}

/* Most studies never need the scores, so the first check that does makes them. */
static inline ew_status score_usual(averages *given) {
    if (given->usual)
        return EW_OK;
    const ew_host *host = given->out->host;
    effect_scores *usual = EW_NEW(host, effect_scores, effect_count(given->out->schema));
    given->usual = usual;
    return usual ? score_effects(host, given->question, target_of(given), usual) : EW_FAILED;
}

/* small_groups.c. Helpers shrink a category's small levels away, and never see the clusters. */
ew_status allow_for_groups(averages *given);

/* cycles.c. Helpers cannot find the hour, the weekday or the month in a date. */
ew_status allow_for_cycles(averages *given);

/* gaps.c. Rows that lack a covariate cannot be adjusted for it. */
ew_status allow_for_gaps(const averages *given);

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

/* The same for each effect that differs within the groups from its usual one. Of the opinion's
 * estimate, only the group is read. */
ew_status stretch_if_groups_disagree(const averages *given, grouping groups,
                                     second_opinion opinion);

#endif
