/* Folds for models that are built from other models. */
#ifndef META_FOLDS_H
#define META_FOLDS_H

#include <elsewise/sdk/folds.h>

/* Gives fewer than `wanted` if there are too few rows or clusters. Refuses, in the model's `name`,
 * rows that cannot be divided so that every arm is in every fit. */
ew_status ew_folds_for(const ew_host *host, const char *name, const ew_rows *rows, int64_t wanted,
                       uint64_t seed, ew_folds *folds);

/* Gives rows x arms. */
ew_status ew_cross_fit_propensity(const ew_host *host, const ew_folds *folds,
                                  const ew_component *model, uint64_t seed, double **propensity);

/* Refuses an option that does not hold exactly one model that can be a propensity model. */
ew_status ew_validate_propensity(const ew_host *host, const char *name, ew_components option,
                                 const ew_schema *schema);

#endif
