/* The bandwidths that give the jump its least mean squared error. */
#ifndef DISCONTINUITY_BANDWIDTH_H
#define DISCONTINUITY_BANDWIDTH_H

#include "lineup.h"

/* A quadratic needs this many different scores on each side. */
enum { FEWEST_SCORES = 3 };

typedef struct {
    double main, bias; /* of the lines, and of the quadratics that correct them */
} bandwidths;

/* The two variables whose jumps are divided, with a value for each row of a lineup. */
typedef struct {
    const double *outcome, *treatment;
} variables;

/* `fuzzy` says that the treatment varies on both sides. */
ew_status choose_bandwidths(const ew_host *host, const lineup *rows, variables given, bool fuzzy,
                            bandwidths *chosen);

/* Whether the rows that they take in determine both fits. */
bool can_fit(const lineup *rows, bandwidths widths);

#endif
