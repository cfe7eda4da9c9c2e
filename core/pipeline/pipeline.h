/* A pipeline, read and checked: every plugin loaded, every option resolved, every sweep expanded.
 */
#ifndef CORE_PIPELINE_PIPELINE_H
#define CORE_PIPELINE_PIPELINE_H

#include "pipeline/sweep.h"

enum { PIPELINE_VERSION = 1 };

typedef struct {
    const char *label;
    variants models, samplers;
} labelled_model;

typedef struct {
    const char *label;
    const ew_component *component;
} labelled_policy;

/* Cross-fitted doubly robust estimation. */
typedef struct {
    enum { AIPW_OFF, AIPW_WHERE_APT, AIPW_ON } wanted;
    const ew_component *outcome, *propensity;
    int64_t folds;
    double clip;
} aipw_settings;

typedef struct {
    const char *path;
    int64_t seed;
    double level;
    double timeout; /* seconds a run; 0 for none */
    int32_t keep_models, keep_predictions;

    int64_t replicate_count, model_count, policy_count, rate_count;
    int64_t *replicates;
    variants datasets;
    labelled_model *models;
    labelled_policy *policies;
    double *rates;

    const ew_component *propensity; /* NULL unless a policy needs it */
    const ew_component *probe;      /* NULL unless asked for */
    aipw_settings aipw;
} pipeline;

/* `overrides` are KEY=VALUE. */
ew_status pipeline_read(const ew_host *host, const char *path, const char *const *overrides,
                        int64_t override_count, pipeline *read);
ew_status pipeline_from_tree(const ew_host *host, const char *path, const node *root,
                             pipeline *read);

/* defaults.yaml, which lies beside the installed plugins so that the core names none of them. */
ew_status defaults_read(const ew_host *host, const node **defaults);

#endif
