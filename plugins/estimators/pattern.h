/* Whether the errors of a bundle model's forecasts follow a pattern. */
#ifndef ESTIMATORS_PATTERN_H
#define ESTIMATORS_PATTERN_H

#include <elsewise/estimator.h>

typedef struct {
    double forecast, flags_set;
    double z_score; /* the error, in the forecast's standard deviations */
} forecast_error;

/* Tests whether the z-scores, and with `spread` also their squares, depend on the forecast or on
 * the number of flags. Without a pattern, `evidence` is about standard normal. */
ew_status find_pattern(const ew_host *host, const forecast_error *errors, int64_t count, int spread,
                       double *evidence);

#endif
