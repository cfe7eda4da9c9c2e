/* Jumps at the cutoff, with the robust bias correction of Calonico, Cattaneo and Titiunik (2014).
 */
#ifndef DISCONTINUITY_JUMP_H
#define DISCONTINUITY_JUMP_H

#include "bandwidth.h"
#include "local.h"

#include <elsewise/estimator.h>

/* The rows' weights in any variable's jump. It has room to work in, so tasks cannot share one. */
typedef struct {
    const lineup *rows;
    double level;
    bandwidths widths;
    span near;
    local_fit lines[2], quadratics[2];
    double *conventional, *corrected;
    double degrees;
    double *residuals[2];
} contrast;

ew_status contrast_of(const ew_host *host, const lineup *rows, double level, contrast *made);
void set_bandwidths(contrast *across, bandwidths widths);

/* The limit from above less that from below. */
ew_estimate jump_in(const contrast *across, const double *values);

typedef struct {
    ew_estimate effect, conventional; /* unbounded if the treatment has no clear jump */
    ew_estimate first_stage, reduced_form;
    double f; /* the first stage's strength */
} effects;

/* The outcome's jump over the treatment's, which in a sharp design is 1 or -1. `inflation`
 * multiplies each variance. */
effects ratio_of_jumps(const contrast *across, variables given, double inflation);

#endif
