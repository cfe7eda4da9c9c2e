/* The fitted members, and their answer to a query. */
#ifndef AUTO_POOL_H
#define AUTO_POOL_H

#include "stacking.h"

typedef struct {
    const ew_schema *schema;
    member_list members;
    ew_fit *fits[MEMBER_LIMIT]; /* NULL for a member of no weight */
    double *average_effects;    /* by arm, if the variation in effects is not kept whole */
    double own_spread;          /* scales each member's draws about their own mean */
} ensemble;

/* calibration.c */

/* Sets `average_effects` and `own_spread`, from the members' answers on training rows. */
ew_status calibrate(const ew_host *host, const ew_rows *rows, uint64_t seed, ensemble *pool);

/* pool.c */

ew_status predict_pooled(const ew_host *host, const void *state, const ew_query *query,
                         const ew_draws *draws);

/* Changes a query to ask every arm of each row. Release its `treatments` when done. */
ew_status ask_every_arm(const ew_host *host, ew_query *query);

/* The pooled draws of every arm, with all their variation in effects. Release `mean` when done. */
ew_status mix_every_arm(const ew_host *host, const ensemble *pool, ew_query query, ew_draws *draws);

#endif
