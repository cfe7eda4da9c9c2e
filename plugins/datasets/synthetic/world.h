/* What the generator and its oracle share. */
#ifndef SYNTHETIC_WORLD_H
#define SYNTHETIC_WORLD_H

#include "../population.h"

enum { OUTCOME_LINEAR, OUTCOME_NONLINEAR, OUTCOME_BINARY };

typedef struct {
    ew_population people;
    int32_t outcome;
    double effects[EW_MOST_FLAGS * EW_MOST_CONFOUNDERS]; /* flags x confounders: the paper's D */
    double synergy[EW_MOST_FLAGS];                       /* of each flag with the one before it */
} synthetic_world;

/* All that the outcome takes from a bundle. */
typedef struct {
    double slope[EW_MOST_CONFOUNDERS]; /* the sum of its flags' effects */
    double synergy;
} bundle_effect;

bundle_effect effect_of(const synthetic_world *world, const int32_t *flags);
double expected_outcome(const synthetic_world *world, const bundle_effect *effect,
                        const double *confounders);

extern const ew_dataset_oracle synthetic_oracle;

#endif
