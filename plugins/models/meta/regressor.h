/* Any model as a weighted regression of a target on the covariates.
 *
 * A model that needs a treatment gets one that is assigned by lot, and its two answers are
 * averaged. */
#ifndef META_REGRESSOR_H
#define META_REGRESSOR_H

#include <elsewise/model.h>

/* A model that takes no weights gets rows that are resampled by them. */
ew_status ew_fit_weighted(const ew_host *host, const ew_component *model, const ew_rows *rows,
                          uint64_t seed, ew_fit **fit);

typedef struct {
    const ew_component *model;
    const ew_schema *schema; /* as the model sees it */
    ew_fit *fit;
} ew_regressor;

/* Refuses a model that cannot serve. */
ew_status ew_regressor_new(const ew_host *host, const ew_component *model, const ew_schema *schema,
                           uint32_t target_kind, ew_regressor *regressor);

/* One target and weight for each row. The weights multiply the rows' own, and 0 leaves a row out.
 */
ew_status ew_regressor_fit(const ew_host *host, ew_regressor *regressor, const ew_rows *rows,
                           const double *targets, const double *weights, uint64_t seed);

/* Fills every `stride`th value of `means`, and of `noise` unless that is NULL. */
ew_status ew_regressor_predict(const ew_host *host, const ew_regressor *regressor,
                               const ew_rows *rows, int64_t stride, double *means, double *noise);

#endif
