/* Simulated studies whose truth the tests know. */
#ifndef TESTS_TREES_WORLD_H
#define TESTS_TREES_WORLD_H

#include "support.h"

/* The expected outcome. The first two covariates are normal, and the third is log-normal. */
typedef double surface(const float *x, const int32_t *treatment);

typedef struct {
    int64_t rows, features;
    int64_t treatments; /* arms, or flags if `bundle`; they are assigned at random */
    int bundle, binary;
    surface *mean;
    double noise;
    uint64_t seed;
} world;

const ew_rows *simulate(world design);

/* The root mean squared error of a fit's answers, on fresh rows and their own treatments. */
double error_of(const ew_fit *fit, world design);

/* Fills `draws` for each row's own treatment. */
ew_status try_predict(const ew_fit *fit, const ew_rows *rows, int64_t count, ew_draws *draws);

#endif
