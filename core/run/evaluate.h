/* From a fitted predictor to the metrics and average effects of run.json. */
#ifndef CORE_RUN_EVALUATE_H
#define CORE_RUN_EVALUATE_H

#include "run/metrics.h"
#include "run/run.h"

typedef struct {
    scored_split splits[2]; /* training rows, then test rows if the model can serve any */
    int count;
} evaluation;

/* Predicts both splits, and takes the policies' thresholds from the training rows. */
ew_status evaluation_predict(const ew_host *host, const ew_data *data, predictor *fitted,
                             evaluation *result);

/* Adds "metrics", "effects", "aipw" and "plots" to `record`. */
ew_status evaluation_score(const ew_host *host, const run_job *job, const predictor *fitted,
                           evaluation *predicted, json_t *record);

#endif
