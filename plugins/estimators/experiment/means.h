/* Each arm's mean of one score for each unit, and its difference from the control's. */
#ifndef EXPERIMENT_MEANS_H
#define EXPERIMENT_MEANS_H

#include "units.h"

typedef struct {
    int64_t count;   /* of units with a score */
    int64_t draws;   /* that are independent: those units, or their clusters */
    int64_t unusual; /* units whose score is not 0 or, if they are fewer, not 1 */
    double weight, mean, variance, degrees;
    double covariance; /* with the control's mean */
    double common;     /* a further variance, of an error that all arms share */
} arm_mean;

/* Fills one for each arm. A unit whose score is NAN takes no part. */
ew_status measure_arms(const ew_host *host, const unit_set *units, const double *scores,
                       arm_mean *arms);

/* Whether the arm has too few events to show its own variance. */
bool has_rare_events(const arm_mean *arm);

/* Its `clusters` are the two arms' draws. */
ew_estimated_mean difference_from_control(const arm_mean *arms, int64_t arm);

/* The least p-value of any arm's difference, times the number of them. */
double imbalance_p(const arm_mean *arms, int64_t arm_count);

#endif
