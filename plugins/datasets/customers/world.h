/* A world of customers, as its generator and its oracle both know it. */
#ifndef CUSTOMERS_WORLD_H
#define CUSTOMERS_WORLD_H

#include "../population.h"

/* Beyond this many confounders, the oracle's points would lie too far apart. */
enum { MOST_TRAITS = 4, MOST_SEGMENTS = 8 };

enum { SHAPE_NORMAL, SHAPE_SKEWED, SHAPE_SEGMENTS, SHAPE_HEAVY, SHAPE_DORMANT, SHAPE_CURVED };
enum { RETURNS_CONSTANT, RETURNS_CAPPED, RETURNS_DILUTED, RETURNS_RIVAL, RETURNS_TIRING };

typedef struct {
    ew_population people;
    int32_t shape, returns;
    int64_t segments;
    double centres[MOST_SEGMENTS][MOST_TRAITS], shares[MOST_SEGMENTS];
    double thresholds[EW_MOST_FLAGS];
    double base_slopes[MOST_TRAITS];
    double effects[EW_MOST_FLAGS], slopes[EW_MOST_FLAGS][MOST_TRAITS];
} customer_world;

/* What a bundle adds before any cap, as a linear function of the confounders. */
typedef struct {
    double effect, slopes[MOST_TRAITS];
} bundle_lift;

void draw_traits(const void *untyped, ew_random *random, double *traits);
bundle_lift lift_of(const customer_world *world, const int32_t *flags);
double expected_outcome(const customer_world *world, const bundle_lift *lift,
                        const double *confounders);

extern const ew_dataset_oracle customers_oracle;

#endif
