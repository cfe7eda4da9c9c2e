/* A mean of contrasts, in which each counts by its treated, and an interval for it that holds with
 * few clusters. */
#ifndef PANEL_AVERAGE_H
#define PANEL_AVERAGE_H

#include "comparison.h"

#include <elsewise/estimator.h>

typedef struct {
    int64_t clusters;
    double *shifts;    /* each cluster's influence */
    double *shares[2]; /* and its part among the controls, and among the treated */
    double total, weight, terms;
    int32_t cohort; /* that of its last contrast */
    bool mixes_cohorts;
} average;

typedef struct {
    double value;          /* NAN without contrasts */
    double standard_error; /* from the influence function */
    double spread;         /* the same, corrected for few clusters; infinite if nothing shows it */
    double degrees;
    double weight;
    int64_t clusters[2]; /* of controls, and of the treated */
    bool borrows;        /* a side of one or two clusters is taken to vary as the other does */
} summary;

/* `shifts` are the caller's, and zero. */
ew_status start_average(const ew_host *host, int64_t clusters, double *shifts, average *made);

/* Adds `times` the members' influence, as for the earlier of two cross-sections. */
void add_influence(average *mean, const comparison *made, const int32_t *cluster_of_unit,
                   double times);

void add_contrast(average *mean, const comparison *made, const int32_t *cluster_of_unit,
                  contrast found, int32_t cohort);

/* Leaves shifts whose squares add up to the square of the spread. */
summary finish_average(const ew_host *host, average *mean);

ew_estimate interval_of(summary mean, double level);

#endif
