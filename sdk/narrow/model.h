/* A model that works on narrowed rows, with offsets for the levels that it no longer sees. These
 * are its four functions, around those of the `plain` model. */
#ifndef SDK_NARROW_MODEL_H
#define SDK_NARROW_MODEL_H

#include <elsewise/model.h>

/* With `wanted` 0, or rows that need no narrowing, it is just the plain model. */
ew_status ew_narrowed_fit(const ew_host *host, const ew_model *plain, int wanted,
                          const void *settings, const ew_rows *rows, uint64_t seed, void **state);
ew_status ew_narrowed_predict(const ew_host *host, const void *state, const ew_query *query,
                              const ew_draws *draws);
ew_status ew_narrowed_save(const ew_host *host, const void *state, const ew_archive *archive);
ew_status ew_narrowed_load(const ew_host *host, const ew_model *plain, const void *settings,
                           const ew_schema *schema, const ew_archive *archive, void **state);

#endif
