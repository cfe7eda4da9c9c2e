/* Every row's expected outcome at any dose, from a model that never saw the row or its cluster. The
 * model is asked at a few knots, and the surface is straight between them. */
#ifndef DOSE_SURFACE_H
#define DOSE_SURFACE_H

#include "scale.h"

#include <elsewise/estimator.h>

enum { MOST_KNOTS = 17 };

typedef struct {
    int64_t knot_count;
    double knots[MOST_KNOTS];
    double means[MOST_KNOTS]; /* over the population */
    double *expected;         /* rows x knots */
} outcome_surface;

ew_status fit_surface(const ew_host *host, const ew_question *question, const ew_helpers *helpers,
                      const dose_scale *scale, outcome_surface *surface);

/* How far a row's expected outcome is above the population's, at a dose within the knots. */
double excess_at(const outcome_surface *surface, double dose, int64_t row);

#endif
