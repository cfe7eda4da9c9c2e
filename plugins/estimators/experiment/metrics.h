/* What an experiment measures: a column's total for each unit, or the ratio of two totals. */
#ifndef EXPERIMENT_METRICS_H
#define EXPERIMENT_METRICS_H

#include "units.h"

typedef struct {
    const char *name;
    const double *numerator, *denominator; /* a value for each row; the second may be NULL */
    bool is_chance;                        /* each unit has 0 or 1 */
    const char *positive;                  /* the text that counts as 1; may be NULL */
} metric;

/* Settings that have the dataset hand over the columns that `names` speak of. `list` has room for
 * two each. */
ew_status declare_metrics(const ew_host *host, ew_texts names, ew_setting *list, int64_t *count);

/* The outcome, and then the others, once each. */
ew_status find_metrics(const ew_host *host, const unit_set *units, ew_texts names, metric **metrics,
                       int64_t *count);

/* Fills a score for each unit, whose mean in an arm is the arm's value of the metric. It is NAN for
 * a unit without a value, and for any whose `groups`, if they are given, are not `group`. For a
 * ratio, it counts in `bases` each arm's units whose denominator is not 0. */
ew_status score_units(const ew_host *host, const unit_set *units, const metric *measured,
                      const int32_t *groups, int32_t group, double *scores, int64_t *bases);

#endif
