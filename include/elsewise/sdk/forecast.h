/* What a model that learns from each person's own outcome expects that outcome to be, from their
 * covariates and treatment alone. */
#ifndef ELSEWISE_SDK_FORECAST_H
#define ELSEWISE_SDK_FORECAST_H

#include <elsewise/data.h>
#include <elsewise/host.h>

#ifdef __cplusplus
extern "C" {
#endif

enum { EW_FORECAST_ROWS = 256 };

/* It never grows. */
typedef struct {
    /* Each person's expected outcome and noise under their own treatment, given their outcome. */
    ew_status (*explain)(const ew_host *host, const void *context, const ew_rows *people,
                         double *means, double *noise);
    const void *context;
    const double *plain, *plain_sd; /* a rough forecast, to start from */
    double *mean, *sd; /* where the outcome has too little noise, a rougher mean and NAN */
} ew_forecast;

/* For at most EW_FORECAST_ROWS people. It does not read their outcomes. */
ew_status ew_forecast_outcomes(const ew_host *host, const ew_forecast *job, ew_rows people);

#ifdef __cplusplus
}
#endif

#endif
