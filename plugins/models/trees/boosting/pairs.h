/* Which products of two lines the smooth start gets. Trees are slow to find an interaction once its
 * main effects are gone. */
#ifndef BOOSTING_PAIRS_H
#define BOOSTING_PAIRS_H

#include "terms.h"

/* Adds pairs to a list of additive terms, which were fitted with `freedom` degrees of freedom. The
 * residuals are times the rows' weights. */
ew_status add_pairs(const ew_host *host, const training *data, const double *coefficients,
                    double freedom, const float *residuals, term_list *list);

#endif
