/* A trunk and a head for each arm: the shape of every network that estimates effects.
 *
 *     input -> gates -> stem -> trunk layers -> head layers -> linear output */
#ifndef SDK_EFFECT_BRANCHES_H
#define SDK_EFFECT_BRANCHES_H

#include "effect/hidden.h"

typedef struct {
    const ew_layers *gates; /* a factor for each covariate, or NULL */
    const ew_layers *stem;  /* convolutions for images, or NULL */
    const ew_hidden_layers *trunk, *head;
    const ew_layers *output;
} ew_branch;

struct ew_branches {
    int32_t sharing;
    int64_t arms;
    const float *centre; /* of each gated covariate */
    ew_branch *of_arm;
};

/* ew_trunk in two steps, so that draws can share the first. Only ew_head may read the result. */
const ew_tensor *ew_gated(const ew_branches *branches, int64_t arm, const ew_tensor *input);
const ew_tensor *ew_trunk_layers(const ew_branches *branches, int64_t arm, const ew_tensor *gated);

/* The trunk with row i sent down the branch of `arms[i]` alone. */
const ew_tensor *ew_trunk_by_arm(const ew_branches *branches, const ew_batch *batch,
                                 const ew_tensor *input);

/* The sum of log(1 + (10 gate)^2), 1 x 1. As a penalty beside weight decay it closes the gates of
 * covariates that do not earn their place, and hardly shrinks the others. */
const ew_tensor *ew_open_gates(const ew_branches *branches, ew_tape *tape);

#endif
