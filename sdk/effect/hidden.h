/* Hidden layers with a choice of what a dropped unit gives.
 *
 * An ELU that is switched off gives -1, so plain dropout, which gives 0, shakes the idle units
 * most. Dropping to -1 instead (the alpha dropout of Klambauer, Unterthiner, Mayr and Hochreiter
 * 2017) leaves them be: the spread of a prediction then comes from the units that made it. */
#ifndef SDK_EFFECT_HIDDEN_H
#define SDK_EFFECT_HIDDEN_H

#include <elsewise/sdk/effect.h>

typedef struct ew_hidden_layers ew_hidden_layers;

/* The plan has no `outputs`. NULL on failure. */
const ew_hidden_layers *ew_hidden_new(const ew_host *host, ew_network *network, ew_stack_plan plan,
                                      int32_t drop_to);
int64_t ew_hidden_outputs(const ew_hidden_layers *hidden);

/* In a draw, only further layers may read the result: see ew_apply_hidden. */
const ew_tensor *ew_hidden_apply(const ew_hidden_layers *hidden, const ew_tensor *input);

#endif
