/* Small worlds with known effects, in which the first column sways the choice of arm. */
#ifndef TESTS_GP_WORLD_H
#define TESTS_GP_WORLD_H

#include "support.h"

/* The expected outcome, or its log odds if it is binary. */
typedef double response(const float *x, int32_t arm);

typedef struct {
    response *truth;
    int64_t rows, columns, arms;
    double noise; /* 0 for a binary outcome */
    uint64_t seed;
} world;

const ew_rows *sample(world spec);

/* How a fit does on 300 new rows: on the last arm's effect, or with one arm on the outcome. */
typedef struct {
    double error;    /* root mean square */
    double spread;   /* the standard deviation of the estimates */
    double width;    /* the mean standard deviation of a row's draws */
    double coverage; /* of the mean plus or minus 1.645 of those */
} scores;

scores score(const ew_fit *fit, world spec);

/* A step and a wave, with an effect of 2 for everyone. */
double constant_effect(const float *x, int32_t arm);

#endif
