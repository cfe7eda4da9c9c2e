/* How likely a dose is for a row, beside how likely it is for anyone. Doses are seldom Gaussian, so
 * the model is of their ranks, as normal scores:
 *
 *     score = centre(x) + spread(x) error
 *
 * The nuisance models fit the centre and the spread, and the errors keep the distribution that they
 * have among rows of a like centre. A dose stands for a stretch of scores, so many rows may share
 * one.
 */
#ifndef DOSE_DENSITY_H
#define DOSE_DENSITY_H

#include "scale.h"

#include <elsewise/estimator.h>

typedef struct {
    const dose_scale *scale;
    double *scores; /* by place */
    const double *centres;
    double *spreads;

    /* The rows fall into equal strata by their centres. Each stratum's errors rise. */
    int64_t stratum_count;
    int32_t *strata; /* by row */
    double *errors;
} dose_density;

ew_status fit_density(const ew_host *host, const ew_question *question, const dose_scale *scale,
                      dose_density *density);

/* For a dose within the scale. Above 0, and 1 if the covariates say nothing of the dose. */
double relative_density(const dose_density *density, double dose, int64_t row);

#endif
