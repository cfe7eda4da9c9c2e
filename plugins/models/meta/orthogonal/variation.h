/* Flexible regressions find some variation even where there is none. */
#ifndef ORTHOGONAL_VARIATION_H
#define ORTHOGONAL_VARIATION_H

#include <elsewise/model.h>

typedef struct {
    double centre; /* the weighted mean of the regression's answers */
    double share;  /* that each answer keeps of its distance from there */
} variation;

/* The share is the posterior probability that the outcome's mean varies as the fit says, and is not
 * the same for everyone. `plain` are the rows that it was fitted to. */
ew_status variation_weigh(const ew_host *host, const ew_fit *fit, const ew_rows *plain,
                          uint64_t seed, variation *found);

/* Moves the `count` draws of one row. Their spread stays, since the variation may yet be real. */
void variation_shrink(const variation *found, double *draws, int64_t count);

#endif
