/* One cohort against its controls, by the doubly robust score of Sant'Anna and Zhao (2020). */
#ifndef PANEL_COMPARISON_H
#define PANEL_COMPARISON_H

#include <elsewise/host.h>
#include <stdbool.h>

typedef struct {
    int32_t unit;
    bool treated;
    double y, weight;

    /* Results. A share is the weight of `y` in its side's mean, of which the regression gives the
     * part `pull`. Those of a side add up to 1, and a control's may be below 0. */
    double influence, share;

    double chance, residual, slope, curvature, pull; /* working values */
} member;

typedef struct {
    int64_t count;
    member *members;
    bool tilts; /* whether it tries tilting before the logit */
    int width;  /* the covariates, after a constant */
    double *x;  /* count x width, of which the caller fills all but the constant */
    double *scaled, *gram, *vectors;
} comparison;

typedef struct {
    double value;  /* NAN unless both sides have members */
    double weight; /* of the treated */
    int terms;     /* in the controls' regression */

    /* Shares of the treated: those who have too few controls for any adjustment, and those whom
     * the covariates set apart from all controls. */
    double unadjusted, stranded;
} contrast;

ew_status make_comparison(const ew_host *host, int64_t most_members, int covariates,
                          comparison *made);

contrast compare(comparison *work);

#endif
