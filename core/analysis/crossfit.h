/* Cross-fitting: every row's expected outcomes and propensities, from models that never saw it. */
#ifndef CORE_ANALYSIS_CROSSFIT_H
#define CORE_ANALYSIS_CROSSFIT_H

#include "pipeline/pipeline.h"

typedef struct {
    ew_rows rows;          /* training and test rows together, shuffled */
    const int64_t *source; /* each row's place, counting training rows first and then test rows */
    double *outcome, *propensity; /* rows x arms */
} cross_fit;

/* Each arm needs at least as many rows as there are folds. */
ew_status cross_fit_rows(const ew_host *host, const aipw_settings *settings, const ew_data *data,
                         uint64_t seed, cross_fit *result);

/* The rows of each arm, in both splits together. */
int64_t *count_arms(const ew_host *host, const ew_data *data);

#endif
