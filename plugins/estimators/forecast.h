/* What a model that learns from each person's own outcome expects that outcome to be, from their
 * covariates and bundle alone. */
#ifndef ESTIMATORS_FORECAST_H
#define ESTIMATORS_FORECAST_H

#include <elsewise/estimator.h>

typedef struct {
    const ew_judged *model;
    ew_rows people;
    double *mean, *sd;        /* of each forecast; `sd` is NAN where there is none */
    double *plain, *plain_sd; /* the same from a regression on covariates and flags */
} forecasts;

/* The i-th of `count` evenly spaced rows. */
static inline int64_t spaced_row(const ew_rows *rows, int64_t count, int64_t i) {
    return i * rows->count / count;
}

/* For up to `most` of the rows, evenly spaced. */
ew_status forecast(const ew_host *host, const ew_judged *model, const ew_rows *rows, int64_t most,
                   forecasts *job);

#endif
