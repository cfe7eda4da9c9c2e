/* What the uncertainty policies share: the variance of an effect over draws. */
#ifndef POLICIES_CONTRAST_H
#define POLICIES_CONTRAST_H

#include <elsewise/policy.h>

/* The asked treatment whose mean outcome is best for a row; the first, if several are. */
int64_t ew_best_treatment(const ew_evidence *evidence, int64_t row);

/* The largest variance, over draws, of the difference between treatment `best` and another.
 * `values` is one row's asked x draws. With two treatments this is the variance of the effect. */
double ew_contrast_variance(const ew_query *query, const double *values, int64_t best);

#endif
