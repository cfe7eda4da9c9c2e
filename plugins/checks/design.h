/* A linear adjustment for the covariates: quick, and enough to see whether a column matters. */
#ifndef CHECKS_DESIGN_H
#define CHECKS_DESIGN_H

#include "sample.h"

typedef struct {
    int64_t count, width;
    int64_t leading; /* the first terms, which are those of one column */
    double *cells;   /* width x count */
} design;

/* A term for each number, each level of a small category and each column's missing values, as far
 * as the rows can bear. `leading`, which may be NULL, also gets its square. */
ew_status design_of(const ew_host *host, const sample *rows, const ew_sheet_column *leading,
                    design *made);

/* What the terms from `first` on leave of `target`. Rows where `chosen` is false take no part, and
 * get 0. It may be NULL. */
ew_status residuals_of(const ew_host *host, const design *terms, int64_t first, const bool *chosen,
                       const double *target, double *residuals);

double sum_of_products(const double *a, const double *b, int64_t count);

#endif
