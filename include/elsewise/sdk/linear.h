/* Bayesian linear and logistic regression on scaled covariates, as a model's four functions. It
 * honours the rows' weights. */
#ifndef ELSEWISE_SDK_LINEAR_H
#define ELSEWISE_SDK_LINEAR_H

#include <elsewise/model.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum {
    EW_LINEAR_BY_ARM,     /* 1 and x, in a regression for each arm */
    EW_LINEAR_ADDITIVE,   /* 1, x and the treatment's dummies */
    EW_LINEAR_INTERACTED, /* those, and x times each dummy */
} ew_linear_form;

/* It is passed by value, so it never grows. */
typedef struct {
    ew_linear_form form;
    int logistic;
    double penalty; /* on the covariates; the intercept and the dummies are all but free */
} ew_linear_shape;

ew_status ew_linear_fit(const ew_host *host, ew_linear_shape shape, const ew_rows *rows,
                        void **state);
ew_status ew_linear_predict(const ew_host *host, const void *state, const ew_query *query,
                            const ew_draws *draws);
ew_status ew_linear_save(const ew_host *host, const void *state, const ew_archive *archive);
ew_status ew_linear_load(const ew_host *host, ew_linear_shape shape, const ew_schema *schema,
                         const ew_archive *archive, void **state);

/* Fits to `known`, and fills the mean and the noise of each of `rows` under its own treatment.
 */
ew_status ew_linear_regress(const ew_host *host, ew_linear_shape shape, const ew_rows *known,
                            const ew_rows *rows, double *means, double *noise);

#ifdef __cplusplus
}
#endif

#endif
