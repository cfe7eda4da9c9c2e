/* The part of a fitted network's uncertainty that dropout misses.
 *
 * Dropout's spread is proportional to the weights, so it vanishes just where noise has left them
 * near zero. Each arm therefore also gets a Laplace posterior over its output layer, and over a
 * linear term in the covariates whose fitted value is zero: an influence too weak for the network
 * to have picked up. */
#ifndef SDK_EFFECT_POSTERIOR_H
#define SDK_EFFECT_POSTERIOR_H

#include "effect/network.h"

/* Makes room for the posterior, if the settings ask for one. */
ew_status ew_posterior_new(const ew_host *host, ew_effect_network *self);
ew_status ew_posterior_fit(const ew_host *host, ew_effect_network *self, const ew_rows *rows,
                           uint64_t seed);

/* What each draw adds to the first output of an arm's head, rows x draws, in the tape's memory.
 * Call it before the first draw. NULL on failure. */
const double *ew_posterior_offsets(const ew_effect_network *self, const ew_batch *batch,
                                   const ew_query *query, int64_t arm, const ew_tensor *trunk);

/* What the outcome's branches read for each arm, after any gates. NULL on failure. */
const ew_tensor **ew_arm_inputs(const ew_effect_network *self, const ew_batch *batch);

/* Each arm's trunk result. Arms that have both input and trunk in common share the work. */
const ew_tensor **ew_arm_trunks(const ew_effect_network *self, ew_tape *tape,
                                const ew_tensor *const *inputs);

#endif
