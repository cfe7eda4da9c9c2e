/* Fewer features for a model that a category of many levels would swamp. Such a category gives way
 * to a few summaries of each level, and keeps a feature only for its commonest levels. */
#ifndef ELSEWISE_SDK_NARROWING_H
#define ELSEWISE_SDK_NARROWING_H

#include <elsewise/model.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct ew_narrowing ew_narrowing;

/* Gives NULL, and a view of the rows, if they need no narrowing. Otherwise the narrow rows have
 * covariates of their own, in which no row's summaries have seen its outcome. Rows without outcomes
 * will do. */
ew_status ew_narrowing_fit(const ew_host *host, const ew_rows *rows, uint64_t seed,
                           const ew_narrowing **narrowing, ew_rows *narrow);

/* Unless the narrowing is NULL, the narrow rows have covariates of their own. */
ew_status ew_narrow_rows(const ew_host *host, const ew_narrowing *narrowing, const ew_rows *rows,
                         ew_rows *narrow);

/* That of the narrow rows. The narrowing is not NULL. */
const ew_schema *ew_narrow_schema(const ew_narrowing *narrowing);

/* NULL saves nothing, and loads as that. */
ew_status ew_narrowing_save(const ew_narrowing *narrowing, const ew_archive *archive);
ew_status ew_narrowing_load(const ew_host *host, const ew_schema *schema, const ew_archive *archive,
                            const ew_narrowing **narrowing);

/* A model that works on narrowed rows, with offsets for the levels that it no longer sees. These
 * are its four functions, around those of the `plain` model. With `wanted` 0, or rows that need no
 * narrowing, it is just the plain model. */
ew_status ew_narrowed_fit(const ew_host *host, const ew_model *plain, int wanted,
                          const void *settings, const ew_rows *rows, uint64_t seed, void **state);
ew_status ew_narrowed_predict(const ew_host *host, const void *state, const ew_query *query,
                              const ew_draws *draws);
ew_status ew_narrowed_save(const ew_host *host, const void *state, const ew_archive *archive);
ew_status ew_narrowed_load(const ew_host *host, const ew_model *plain, const void *settings,
                           const ew_schema *schema, const ew_archive *archive, void **state);

#ifdef __cplusplus
}
#endif

#endif
