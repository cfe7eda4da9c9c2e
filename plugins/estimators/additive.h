/* Splits a contrast among the columns. A contrast has a coefficient c for each row, and they add up
 * to 0. If values v are fitted by a sum of one function g of each column, then
 *
 *     sum of c v = sum over the columns of (sum of c g) + what the fit leaves
 *
 * Each g is a mean for each level of a category, or a line in each fifth of a number's range. */
#ifndef ESTIMATORS_ADDITIVE_H
#define ESTIMATORS_ADDITIVE_H

#include <elsewise/data.h>
#include <elsewise/host.h>

typedef struct additive_basis additive_basis;

ew_status additive_basis_of(const ew_host *host, const ew_rows *rows, const additive_basis **basis);

/* `parts` has a value for each feature, and a column's part is added at its first. A value is not
 * read where the contrast is 0. */
ew_status split_contrast(const ew_host *host, const additive_basis *basis, const double *contrast,
                         const double *values, double *parts);

#endif
