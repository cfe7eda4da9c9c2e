/* Operators that only the models of hidden confounders need. */
#ifndef SDK_LATENT_OPERATORS_H
#define SDK_LATENT_OPERATORS_H

#include <elsewise/sdk/nn.h>

/* x weights + bias, where each row of `bias` serves an equal group of consecutive rows. */
const ew_tensor *ew_dense(const ew_tensor *x, const ew_tensor *weights, const ew_tensor *bias);

const ew_tensor *ew_elu(const ew_tensor *x);

/* Each row of `matrices` is a constant square matrix, and multiplies its own group of consecutive
 * rows of `x` from the right. */
const ew_tensor *ew_row_products(const ew_tensor *x, const ew_tensor *matrices);

/* As ew_normal, with `count` rows for each of `rows`. An even count comes in opposite pairs, which
 * takes all Monte Carlo error out of the mean of a linear function. */
const ew_tensor *ew_paired_normal(ew_tape *tape, int64_t rows, int64_t count, int64_t columns);

/* Standard normal noise that depends on the step or the draw, and not on any row. */
const ew_tensor *ew_shared_normal(ew_tape *tape, int64_t rows, int64_t columns);

/* Bernoulli draws, made from standard normal noise of the same shape. They have no gradient. */
const ew_tensor *ew_draw_flags(const ew_tensor *logits, const ew_tensor *normals);

const ew_tensor *ew_shuffle_rows(const ew_tensor *x);

#endif
