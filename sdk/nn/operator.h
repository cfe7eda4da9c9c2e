/* How to add an operator, in a file of its own:
 *
 *     static void cube_backward(const ew_tensor *result) {
 *         const ew_tensor *x = result->inputs[0];
 *         float *gradient = ew_gradient(x);
 *         for (int64_t i = 0; gradient && i < ew_size(x); i++)
 *             gradient[i] += result->gradient[i] * 3 * x->values[i] * x->values[i];
 *     }
 *
 *     const ew_tensor *cube(const ew_tensor *x) {
 *         ew_tensor *result = x ? EW_RESULT(x->rows, x->columns, cube_backward, x) : NULL;
 *         for (int64_t i = 0; result && i < ew_size(x); i++)
 *             result->values[i] = x->values[i] * x->values[i] * x->values[i];
 *         return result;
 *     }
 *
 * Then give it a case for ew_gradient_error. */
#ifndef SDK_NN_OPERATOR_H
#define SDK_NN_OPERATOR_H

#include <elsewise/sdk/nn.h>

enum { EW_MOST_INPUTS = 6 };

/* Adds to the gradients of `result->inputs`. It may overwrite `result->gradient`. */
typedef void ew_backward(const ew_tensor *result);

struct ew_tensor {
    ew_tape *tape;
    int64_t rows, columns;
    float *values;   /* like all tape memory, aligned to 64 bytes and followed by slack */
    float *gradient; /* NULL until the backward pass reaches it */
    int32_t needs_gradient;

    ew_backward *backward;
    const ew_tensor *inputs[EW_MOST_INPUTS];
    const void *saved; /* for the operator's own use, often from ew_scratch */

    /* The library's own */
    ew_tensor *previous;
    int32_t lasting;                  /* it was made before the first draw */
    const struct ew_thinned *thinned; /* the same values without the columns that a draw dropped */
};

/* A tensor whose values the caller fills, or NULL if an input is NULL or memory ran out. It needs a
 * gradient if any input does. */
ew_tensor *ew_result(int64_t rows, int64_t columns, ew_backward *backward,
                     const ew_tensor *const *inputs, int64_t input_count);
#define EW_RESULT(rows, columns, backward, ...)                                                    \
    ew_result((rows), (columns), (backward), (const ew_tensor *const[]){__VA_ARGS__},              \
              EW_COUNT(((const ew_tensor *const[]){__VA_ARGS__})))

/* The same, with no inputs and no gradient. */
ew_tensor *ew_leaf(ew_tape *tape, int64_t rows, int64_t columns);

/* Where to add an input's gradient, or NULL if it needs none. */
float *ew_gradient(const ew_tensor *input);

static inline int64_t ew_size(const ew_tensor *tensor) {
    return tensor->rows * tensor->columns;
}

/* An expression to check. Its inputs are random, from 0.5 to 1.5 if `positive` and otherwise from
 * -1 to 1. Its dropout masks and noise are the same at each evaluation. */
typedef struct {
    const ew_tensor *(*evaluate)(const void *context, const ew_tensor *const *inputs);
    const void *context;
    ew_network *network;               /* optional, started: its parameters are checked as well */
    int64_t shapes[EW_MOST_INPUTS][2]; /* rows and columns of each input; the rest are 0 */
    int32_t positive;
} ew_gradient_case;

/* The greatest gap between a gradient and its central difference, relative to the largest gradient
 * of the same input. A right operator stays below 0.01. Infinite if the expression fails. */
double ew_gradient_error(const ew_host *host, const ew_gradient_case *test);

#endif
