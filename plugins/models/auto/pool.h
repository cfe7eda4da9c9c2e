/* The fitted members, and their answer to a query. */
#ifndef AUTO_POOL_H
#define AUTO_POOL_H

#include "added.h"
#include "noise.h"
#include "stacking.h"

typedef struct {
    const ew_schema *schema;
    member_list members;
    ew_fit *fits[MEMBER_LIMIT]; /* NULL for a member of no weight */
    double *average_effects;    /* by arm, if the variation in effects is not kept whole */
    double own_spread; /* scales each member's draws about their mean; 1 but in old saves */
    noise_model noise;

    /* By arm, or NULL: what its draws move by, and the standard deviation of a further move that
     * all rows share. Both are in each row's shift_unit. */
    double *shifts, *shift_errors;
    int64_t never_negative;
    added_features added;
} ensemble;

/* A probability moves as its log odds would, and anything else by the same amount for all. */
static inline double shift_unit(const ensemble *pool, double mean) {
    return pool->schema->outcome_kind == EW_OUTCOME_BINARY ? mean * (1 - mean) : 1;
}

/* For rows that have the added features. */
ew_status predict_pooled(const ew_host *host, const ensemble *pool, const ew_query *query,
                         const ew_draws *draws);

/* The pooled draws of every arm, with all their variation in effects. Release `mean` when done. */
ew_status mix_every_arm(const ew_host *host, const ensemble *pool, ew_query query, ew_draws *draws);

#endif
