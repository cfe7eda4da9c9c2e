/* A whole model made of regressions on scaled covariates, for `linear` and `constant`. */
#ifndef SDK_REGRESSION_SURFACE_H
#define SDK_REGRESSION_SURFACE_H

#include <elsewise/model.h>

typedef enum {
    EW_SURFACE_BY_ARM,     /* 1 and x, in a regression for each arm */
    EW_SURFACE_ADDITIVE,   /* 1, x and the treatment's dummies */
    EW_SURFACE_INTERACTED, /* those, and x times each dummy */
} ew_surface_form;

typedef struct {
    ew_surface_form form;
    int logistic;
    double penalty; /* on the covariates; the intercept and the dummies are all but free */
} ew_surface_shape;

ew_status ew_surface_fit(const ew_host *host, ew_surface_shape shape, const ew_rows *rows,
                         void **state);
ew_status ew_surface_predict(const ew_host *host, const void *state, const ew_query *query,
                             const ew_draws *draws);
ew_status ew_surface_save(const ew_host *host, const void *state, const ew_archive *archive);
ew_status ew_surface_load(const ew_host *host, ew_surface_shape shape, const ew_schema *schema,
                          const ew_archive *archive, void **state);

#endif
