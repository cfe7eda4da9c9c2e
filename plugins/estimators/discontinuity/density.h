/* The test for sorting: whether the scores' density jumps at the cutoff. */
#ifndef DISCONTINUITY_DENSITY_H
#define DISCONTINUITY_DENSITY_H

#include "lineup.h"

typedef struct {
    int crowded_side;
    double p_value; /* NAN where the scores are too few */
} sorting;

ew_status test_for_sorting(const ew_host *host, const lineup *rows, sorting *found);

#endif
