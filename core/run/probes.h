/* Recovery probes: how well a regression finds a split's hidden values in what a model has learned
 * about each unit. The probe trains on half of the rows and is scored on the rest. */
#ifndef CORE_RUN_PROBES_H
#define CORE_RUN_PROBES_H

#include <elsewise/dataset.h>
#include <elsewise/model.h>
#include <jansson.h>

/* Adds `<name>_mse` to `metrics`. A `fit` that is NULL or has no representation is probed on the
 * covariates. */
ew_status run_probes(const ew_host *host, const ew_component *probe, const ew_fit *fit,
                     const ew_split *split, uint64_t seed, json_t *metrics);

#endif
