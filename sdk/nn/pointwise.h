/* One of the kernels' formulas as an operator. */
#ifndef SDK_NN_POINTWISE_H
#define SDK_NN_POINTWISE_H

#include "nn/tape.h"

/* Stretches the inputs to one shape. `name` is for messages. */
const ew_tensor *ew_apply_formula(const char *name, ew_pointwise plan, const ew_tensor **inputs,
                                  int64_t count);

#define POINTWISE(name, ...)                                                                       \
    ew_apply_formula(__func__, (ew_pointwise){.formula = (name)},                                  \
                     (const ew_tensor *[]){__VA_ARGS__},                                           \
                     EW_COUNT(((const ew_tensor *[]){__VA_ARGS__})))

#endif
