/* Which models take part. */
#ifndef AUTO_MEMBERS_H
#define AUTO_MEMBERS_H

#include "stacking.h"

typedef struct {
    ew_components members, arm_defaults, amount_defaults, skewed_defaults, reserve_defaults,
        bundle_defaults, dose_learner, instrument_learner, pilot, propensity;
    int64_t folds, held_out;
} settings;

/* The members that suit the schema and, unless they are NULL, the rows. */
ew_status list_members(const ew_host *host, const settings *chosen, const ew_schema *schema,
                       const ew_rows *rows, member_list *members);

/* The model at one of a member list's `places`, or NULL if there is none. */
const ew_component *member_at(const settings *chosen, const ew_schema *schema, int64_t place);

/* NULL if there is none that takes the schema's outcome and treatment. */
const ew_component *find_pilot(const settings *chosen, const ew_schema *schema);

/* The model whose propensities become features, or NULL. */
const ew_component *find_propensity(const settings *chosen);

void record_weights(const ew_host *host, const member_list *members);

#endif
