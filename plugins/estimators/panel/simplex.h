/* Least squares with weights that are at least 0 and add up to 1. */
#ifndef PANEL_SIMPLEX_H
#define PANEL_SIMPLEX_H

#include <elsewise/host.h>
#include <stdbool.h>

/* Minimises mean((A w + intercept - target)^2) + ridge^2 |w|^2. */
typedef struct {
    int count, length;   /* of A's columns */
    const double *table; /* A[i, j] is table[i * step + j * column_step] */
    int64_t step, column_step;
    const double *target;
    bool has_intercept;
    double ridge;
    double tolerance; /* a step that gains less than its square is the last */
} simplex_problem;

ew_status fit_simplex(const ew_host *host, const simplex_problem *problem, double *weights);

#endif
