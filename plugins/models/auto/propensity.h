#ifndef AUTO_PROPENSITY_H
#define AUTO_PROPENSITY_H

#include <elsewise/model.h>

/* Fills arms x rows. Each arm is told from the rest by a logistic regression. */
ew_status estimate_propensities(const ew_host *host, const ew_rows *rows, double *propensities);

#endif
