/* Fits of one model whose draws are pooled in equal shares: what the shipped samplers are made of.
 */
#ifndef SAMPLERS_POOL_H
#define SAMPLERS_POOL_H

#include <elsewise/sampler.h>

/* Copies the rows that one member trains on, as ew_rows_select does. */
typedef ew_status ew_resampler(const ew_host *host, const ew_rows *rows, uint64_t seed,
                               ew_rows *resampled);

/* Without `resample`, every member gets all the rows. The first member gets `seed` itself, so a
 * pool of one is the plain fit. */
ew_status ew_pool_fit(const ew_host *host, const ew_component *model, int64_t count,
                      ew_resampler *resample, const ew_rows *rows, uint64_t seed, void **state);

/* The query's draws must be a multiple of the members. */
ew_status ew_pool_predict(const ew_host *host, const void *state, const ew_query *query,
                          const ew_draws *draws);

ew_status ew_pool_save(const ew_host *host, const void *state, const ew_archive *archive);
ew_status ew_pool_load(const ew_host *host, const ew_component *model, int64_t count,
                       const ew_schema *schema, const ew_archive *archive, void **state);

/* The same for a pool of one, in the shape of ew_sampler's functions. */
ew_status ew_single_fit(const ew_host *host, const void *settings, const ew_component *model,
                        const ew_rows *rows, uint64_t seed, void **state);
ew_status ew_single_load(const ew_host *host, const void *settings, const ew_component *model,
                         const ew_schema *schema, const ew_archive *archive, void **state);

#endif
