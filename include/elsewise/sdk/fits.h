/* Other models as nuisance models: plain regressions, and each arm's probability given the
 * covariates. */
#ifndef ELSEWISE_SDK_FITS_H
#define ELSEWISE_SDK_FITS_H

#include <elsewise/model.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The schema's features, with no treatment and the given kind of outcome. NULL without memory. */
const ew_schema *ew_regression_schema(const ew_host *host, const ew_schema *schema,
                                      uint32_t outcome_kind);

/* Fills rows x arms with a fit's best estimates, from covariates alone. */
ew_status ew_predict_means(const ew_host *host, const ew_fit *fit, const ew_rows *rows,
                           uint64_t seed, double *means);

/* The same for each row's own treatment alone. */
ew_status ew_predict_own(const ew_host *host, const ew_fit *fit, const ew_rows *rows, uint64_t seed,
                         double *means);

/* From any model that can be a plain regression: one fit for two arms, one for each of up to five
 * arms against the rest, and for more a tree of fits that each tell two groups of arms apart. */
typedef struct ew_propensity ew_propensity;

ew_status ew_propensity_fit(const ew_host *host, const ew_component *model, const ew_rows *rows,
                            uint64_t seed, const ew_propensity **fitted);

/* Fills rows x arms. Each row sums to 1. */
ew_status ew_propensity_predict(const ew_host *host, const ew_propensity *fitted,
                                const ew_rows *rows, double *probabilities);

/* Frees the fits early. */
void ew_propensity_discard(const ew_host *host, const ew_propensity *fitted);

ew_status ew_propensity_save(const ew_host *host, const ew_propensity *fitted,
                             const ew_archive *archive);
ew_status ew_propensity_load(const ew_host *host, const ew_component *model,
                             const ew_schema *schema, const ew_archive *archive,
                             const ew_propensity **fitted);

#ifdef __cplusplus
}
#endif

#endif
