/* What the prior on the noise takes from the data. */
#ifndef BART_NOISE_H
#define BART_NOISE_H

#include <elsewise/data.h>
#include <elsewise/host.h>

/* The residual standard deviation of `outcomes` in a linear regression on the rows' covariates and
 * treatment; or about their mean, where there are too many columns for that. */
ew_status linear_noise(const ew_host *host, const ew_rows *rows, const float *outcomes,
                       double *deviation);

#endif
