/* The confounders and the expected outcomes, whose formulas head customers.c. */
#include "world.h"

#include <math.h>

static const double correlation = 0.2, log_spread = 0.6, within_segment = 0.4, tail_degrees = 5;
static const double cap = 3, dilution = 0.12;

static int64_t draw_segment(const customer_world *world, ew_random *random) {
    int64_t segment = 0;
    for (double left = ew_random_uniform(random); segment + 1 < world->segments; segment++)
        if ((left -= world->shares[segment]) < 0)
            break;
    return segment;
}

/* Each shape has a variance near 1. */
void draw_traits(const void *untyped, ew_random *random, double *traits) {
    const customer_world *world = untyped;
    const double common = ew_random_normal(random), skew = exp(log_spread * log_spread);
    const int64_t segment = draw_segment(world, random);
    const double tail = sqrt((tail_degrees - 2) / (2 * ew_random_gamma(random, tail_degrees / 2)));
    for (int64_t j = 0; j < world->people.settings.confounders; j++) {
        const double normal =
            sqrt(correlation) * common + sqrt(1 - correlation) * ew_random_normal(random);
        const double shapes[] = {
            [SHAPE_NORMAL] = normal,
            [SHAPE_SKEWED] = (exp(log_spread * normal) - sqrt(skew)) / sqrt(skew * (skew - 1)),
            [SHAPE_SEGMENTS] = world->centres[segment][j] + within_segment * normal,
            [SHAPE_HEAVY] = tail * normal,
        };
        traits[j] = shapes[world->shape];
    }
}

bundle_lift lift_of(const customer_world *world, const int32_t *flags) {
    double count = 0;
    for (int64_t k = 0; k < world->people.settings.flags; k++)
        count += flags[k];
    const double share =
        world->returns == RETURNS_DILUTED ? 1 / (1 + dilution * fmax(count - 1, 0)) : 1;
    bundle_lift lift = {0};
    for (int64_t k = 0; k < world->people.settings.flags; k++) {
        lift.effect += share * flags[k] * world->effects[k];
        for (int64_t j = 0; j < MOST_TRAITS; j++)
            lift.slopes[j] += share * flags[k] * world->slopes[k][j];
    }
    return lift;
}

double expected_outcome(const customer_world *world, const bundle_lift *lift,
                        const double *confounders) {
    double base = 0, added = lift->effect;
    for (int64_t j = 0; j < world->people.settings.confounders; j++) {
        base += world->base_slopes[j] * confounders[j];
        added += lift->slopes[j] * confounders[j];
    }
    return base + (world->returns == RETURNS_CAPPED ? cap * tanh(added / cap) : added);
}
