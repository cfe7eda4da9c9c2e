/* Fitting and querying models with the ABI's rules enforced, for plugins and the core alike. */
#ifndef CORE_HOST_FITS_H
#define CORE_HOST_FITS_H

#include "host/loader.h"

extern const ew_host_models host_models;

/* Training rows as a model or sampler can take them. Warns if it must do without their weights. */
const ew_rows *training_rows_for(const ew_host *host, const ew_component *component,
                                 uint64_t abilities, const ew_rows *given);

/* Buffers for a query's answer. */
const ew_draws *draws_new(const ew_host *host, const ew_query *query);

/* Fails on an answer that is not finite, or is no probability where it must be one. */
ew_status draws_check(const ew_host *host, const ew_query *query, const ew_draws *draws);

/* The representation of factual rows, or NULL in `values` if the model has none. */
ew_status fit_represent(const ew_host *host, const ew_fit *fit, const ew_rows *rows, int64_t *width,
                        const float **values);

#endif
