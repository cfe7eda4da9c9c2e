/* Fitting and querying models with the ABI's rules enforced, for plugins and the core alike. */
#ifndef CORE_HOST_FITS_H
#define CORE_HOST_FITS_H

#include <elsewise/model.h>

extern const ew_host_models host_models;

/* Buffers for a query's answer. */
ew_draws draws_new(const ew_host *host, const ew_query *query);

/* Fails on an answer that is not finite, or is no probability where it must be one. */
ew_status draws_check(const ew_host *host, const ew_query *query, const ew_draws *draws);

/* The representation of factual rows, or NULL in `values` if the model has none. */
ew_status fit_represent(const ew_host *host, const ew_fit *fit, const ew_rows *rows, int64_t *width,
                        const float **values);

#endif
