/* Each arm's probability given the covariates, from any model that can be a plain regression: one
 * fit for two arms, and otherwise one for each arm against the rest. */
#ifndef CORE_RUN_PROPENSITY_H
#define CORE_RUN_PROPENSITY_H

#include <elsewise/model.h>

typedef struct propensity_model propensity_model;

/* The schema's features, with no treatment and the given kind of outcome. */
const ew_schema *regression_schema(const ew_host *host, const ew_schema *schema,
                                   uint32_t outcome_kind);

ew_status propensity_fit(const ew_host *host, const ew_component *model, const ew_rows *rows,
                         uint64_t seed, const propensity_model **fitted);

/* Fills rows x arms. Each row sums to 1. */
ew_status propensity_predict(const ew_host *host, const propensity_model *fitted,
                             const ew_rows *rows, double *probabilities);

ew_status propensity_save(const ew_host *host, const propensity_model *fitted,
                          const ew_archive *archive);
ew_status propensity_load(const ew_host *host, const ew_component *model, const ew_schema *schema,
                          const ew_archive *archive, const propensity_model **result);

#endif
