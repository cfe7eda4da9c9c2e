/* Weights for a set of models, from their errors on rows that they were not fitted to. */
#ifndef AUTO_STACKING_H
#define AUTO_STACKING_H

#include <elsewise/model.h>

enum { MEMBER_LIMIT = 32, QUERY_ROWS = 256 };

typedef struct {
    int64_t count;
    const ew_component *models[MEMBER_LIMIT];
    double weights[MEMBER_LIMIT]; /* none negative, and they sum to 1 */
    double variation;             /* the share that is kept of the variation in effects */
    int64_t places[MEMBER_LIMIT]; /* in the option that lists them */
} member_list;

typedef struct {
    int64_t count;
    double *importance; /* count: how much each row counts */
    double *errors;     /* count x members */
    double *variations; /* count x arms x members: predictions less their mean over the fold */
} held_out_errors;

/* Whether there are arms to compare. */
static inline int has_effects(const ew_schema *schema) {
    return schema->treatment_kind == EW_TREATMENT_ARMS && schema->treatment_count > 1;
}

/* stacking.c. Only the members marked in `in_use` have errors, and only they can get weight. */

double weighted_sum(const member_list *members, const double *values);

/* The weights whose average prediction has the least squared error. None is left tiny. */
void stack(const held_out_errors *held, const int *in_use, member_list *members);

/* Whether the member has no weight, and does worse than the average by more than chance. */
int is_clearly_worse(const held_out_errors *held, const member_list *members, int64_t member);

/* heterogeneity.c */

/* Sets the members' `variation`. `rows` are those that were held out. */
ew_status weigh_variation(const ew_host *host, const ew_rows *rows, const held_out_errors *held,
                          member_list *members);

/* validation.c */

/* Cuts the rows into `folds`, and holds them out in turn until `enough` rows have been. */
ew_status cross_validate(const ew_host *host, const ew_rows *rows, int64_t folds, int64_t enough,
                         uint64_t seed, member_list *members);

#endif
