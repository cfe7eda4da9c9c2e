/* Random draws that only the models of hidden confounders need. */
#ifndef LATENT_OPERATORS_H
#define LATENT_OPERATORS_H

#include <elsewise/sdk/nn.h>

/* As ew_normal, with `count` rows for each of `rows`. An even count comes in opposite pairs, which
 * takes all Monte Carlo error out of the mean of a linear function. */
const ew_tensor *ew_paired_normal(ew_tape *tape, int64_t rows, int64_t count, int64_t columns);

/* Bernoulli draws, made from standard normal noise of the same shape. They have no gradient. */
const ew_tensor *ew_draw_flags(const ew_tensor *logits, const ew_tensor *normals);

#endif
