/* Scoring estimates against what is known. docs/results.md defines each metric. */
#ifndef CORE_RUN_METRICS_H
#define CORE_RUN_METRICS_H

#include "run/predictor.h"

typedef struct {
    const char *name; /* "within" or "out" */
    const ew_split *split;
    estimates estimated;
    const double *factual_mean;  /* for each row's own treatment; NULL if its outcome was shown */
    const double *robust_scores; /* AIPW's, rows x arms; NULL unless the rows are held out */
} scored_split;

/* The rows that a metric is about. */
typedef struct {
    const double *scores; /* a policy's, or NULL for no policy */
    double threshold;
    int32_t group; /* -1 for all */
} selection;

/* Adds a metric to an object, unless it is not finite: one that does not apply is absent. */
void set_metric(json_t *values, const char *name, double value);

/* A new object of the metrics that apply. */
json_t *measure(const scored_split *scored, selection chosen);

/* The same for all rows and for each group, as `<metric>.<group>`. */
json_t *measure_groups(const ew_host *host, const ew_data *data, const scored_split *scored,
                       selection chosen);

/* The error of means that have the shape of the split's truth. */
double truth_rmse(const ew_split *split, const double *means);

#endif
