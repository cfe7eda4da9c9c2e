/* The confounders and the expected outcomes, whose formulas head customers.c. */
#include "world.h"

#include <math.h>

static const double correlation = 0.2, log_spread = 0.6, within_segment = 0.4, tail_degrees = 5;
static const double cap = 3, dilution = 0.12, patience = 2;

enum { CHANNEL_FLAGS = 3 };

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
            [SHAPE_DORMANT] = (fmax(normal, 0) - 1 / sqrt(2 * M_PI)) / sqrt((1 - 1 / M_PI) / 2),
            [SHAPE_CURVED] = j ? (traits[0] * traits[0] - 1) / 2 + normal / M_SQRT2 : normal,
        };
        traits[j] = shapes[world->shape];
    }
}

static double count_set(const int32_t *flags, int64_t first, int64_t end) {
    double count = 0;
    for (int64_t k = first; k < end; k++)
        count += flags[k];
    return count;
}

/* What is left of the lift of flag k, which is set, beside the others. */
static double share_of(const customer_world *world, const int32_t *flags, int64_t k) {
    const int64_t width = world->people.settings.flags, channel = k - k % CHANNEL_FLAGS;
    if (world->returns == RETURNS_RIVAL)
        return 1 / sqrt(count_set(flags, channel, (int64_t)fmin(channel + CHANNEL_FLAGS, width)));
    if (world->returns == RETURNS_DILUTED)
        return 1 / (1 + dilution * (count_set(flags, 0, width) - 1));
    return 1;
}

bundle_lift lift_of(const customer_world *world, const int32_t *flags) {
    bundle_lift lift = {0};
    for (int64_t k = 0; k < world->people.settings.flags; k++) {
        const double share = flags[k] ? share_of(world, flags, k) : 0;
        lift.effect += share * world->effects[k];
        for (int64_t j = 0; j < MOST_TRAITS; j++)
            lift.slopes[j] += share * world->slopes[k][j];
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
    if (world->returns == RETURNS_TIRING && added > 0)
        return base + patience * log1p(added / patience);
    return base + (world->returns == RETURNS_CAPPED ? cap * tanh(added / cap) : added);
}
