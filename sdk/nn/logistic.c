/* Built only for the baseline instruction set, so it does not depend on the processor. */
#include "nn/vector.h"

#include <elsewise/sdk/nn.h>

void ew_logistic(const float *logits, int64_t count, float *chances) {
    int64_t k = 0;
    for (; k + LANES <= count; k += LANES)
        store(chances + k, 1 / (1 + exponential(-load(logits + k))));
    for (; k < count; k++)
        chances[k] = 1 / (1 + exponential(splat(-logits[k]))[0]);
}
