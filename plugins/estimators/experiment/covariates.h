/* The covariates that may narrow an interval, and what they lead one to expect of each unit. */
#ifndef EXPERIMENT_COVARIATES_H
#define EXPERIMENT_COVARIATES_H

#include "means.h"

typedef struct {
    int64_t count;
    const char **items;
} name_list;

typedef struct {
    int64_t count, *features;
    double *imbalances;              /* each one's p-value */
    name_list used, moved, unsteady; /* columns. The last differ between a unit's rows */
} covariate_set;

/* Leaves out every column that differs between the arms beyond chance. `room` has a value for each
 * unit. */
ew_status choose_covariates(const ew_host *host, const unit_set *units, double *room,
                            covariate_set *chosen);

/* Fills in how far above the mean each unit's score is expected to be, and NAN where it has none.
 * `arms` are the scores' means. `suspect` is the column that would most move a difference. */
ew_status expect_scores(const ew_host *host, const unit_set *units, const covariate_set *chosen,
                        const double *scores, const arm_mean *arms, double *expected,
                        const char **suspect);

bool is_listed(name_list names, const char *name);

/* "'a', 'b' and 'c'" */
const char *list_words(writer *out, name_list names);

#endif
