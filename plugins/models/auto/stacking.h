/* Weights for a set of models, from their errors on rows that they were not fitted to. */
#ifndef AUTO_STACKING_H
#define AUTO_STACKING_H

#include <elsewise/model.h>
#include <elsewise/sdk/rows.h>

enum { MEMBER_LIMIT = 32, QUERY_ROWS = 256 };

typedef struct {
    int64_t count;
    const ew_component *models[MEMBER_LIMIT];
    double weights[MEMBER_LIMIT]; /* none negative, and they sum to 1 */
    double shares[MEMBER_LIMIT];  /* of the draws; likewise, and 0 where the weight is */
    int favoured[MEMBER_LIMIT];   /* whether it is expected to do better than the others */
    double variation;             /* the share that is kept of the variation in effects */
    int64_t places[MEMBER_LIMIT]; /* in the options that list them */
    int robust[MEMBER_LIMIT];     /* whether it is fitted to the robust rows */
    int multiply;              /* whether the outcome is binary or skewed, so that its causes may */
    double *cluster_variances; /* by arm: of its average effect, if clusters add to it */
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

/* The weights whose average prediction errs least, drawn towards equal ones. None is left tiny. */
void stack(const held_out_errors *held, const int *in_use, member_list *members);

/* Whether the member has no weight, and does worse than the average by more than chance. */
int is_clearly_worse(const held_out_errors *held, const member_list *members, int64_t member);

/* effects.c */

/* Sets the final weights, the shares and the `variation`, and spoils `held`. `rows` are those that
 * it holds. */
ew_status judge_effects(const ew_host *host, const ew_rows *rows, const held_out_errors *held,
                        const int *in_use, member_list *members);

/* clustering.c */

/* Sets the members' `cluster_variances`, in the errors' units. Each cluster's rows are together. */
ew_status measure_clustering(const ew_host *host, const ew_rows *rows, const held_out_errors *held,
                             member_list *members);

#endif
