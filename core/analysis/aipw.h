/* Augmented inverse propensity weighting (Robins, Rotnitzky and Zhao 1994), cross-fitted
 * (Chernozhukov et al. 2018). Each row gets a score for each arm,
 *
 *     score = expected outcome + [the row is in the arm] (outcome - expected outcome) / propensity
 *
 * which is unbiased for its outcome under that arm if either of the two models is right. Averages
 * of scores give effects, and held-out scores stand in for the ground truth that real data lack. */
#ifndef CORE_ANALYSIS_AIPW_H
#define CORE_ANALYSIS_AIPW_H

#include "run/run.h"

/* All NULL where the pipeline or the data rule AIPW out. */
typedef struct {
    json_t *effects, *summary;    /* for run.json */
    const double *training_means; /* of each arm's scores */
    const double *test_scores;    /* test rows x arms */
} aipw_result;

/* The work is done once a replicate, whatever the number of models. */
ew_status aipw_estimate(const ew_host *host, const run_job *job, aipw_result *result);

#endif
