/* The expected outcomes, whose formulas head synthetic.c. */
#include "world.h"

#include <elsewise/sdk/statistics.h>
#include <math.h>

static const double saturation = 6;

bundle_effect effect_of(const synthetic_world *world, const int32_t *flags) {
    const int64_t width = world->people.settings.confounders;
    bundle_effect effect = {0};
    for (int64_t k = 0; k < world->people.settings.flags; k++) {
        for (int64_t j = 0; j < width; j++)
            effect.slope[j] += flags[k] * world->effects[k * width + j];
        if (k > 0)
            effect.synergy += flags[k - 1] * flags[k] * world->synergy[k];
    }
    return effect;
}

double expected_outcome(const synthetic_world *world, const bundle_effect *effect,
                        const double *confounders) {
    const int64_t last = world->people.settings.confounders - 1;
    double linear = 0, kinked = 0;
    for (int64_t j = 0; j <= last; j++) {
        linear += effect->slope[j] * confounders[j];
        kinked += effect->slope[j] * fabs(confounders[j < last ? j + 1 : 0]);
    }
    if (world->outcome == OUTCOME_LINEAR)
        return linear;
    if (world->outcome == OUTCOME_BINARY)
        return ew_expit(linear);
    return saturation * tanh(linear / saturation) + kinked / 2 +
           confounders[0] * confounders[last] / 2 + effect->synergy;
}
