/* Doubly robust scores (Robins, Rotnitzky and Zhao 1994), cross-fitted (Chernozhukov et al. 2018).
 * Each row gets one for each arm,
 *
 *     score = expected outcome + [the row is in the arm] (outcome - expected outcome) / propensity
 *
 * which is unbiased for its outcome under that arm if either of the two models is right. Averages
 * of scores give effects, and held-out scores stand in for the ground truth that real data lack. */
#ifndef ESTIMATORS_SCORES_H
#define ESTIMATORS_SCORES_H

#include <elsewise/sdk/inference.h>

typedef struct {
    int64_t fold_count;     /* 0 if there are no nuisance models, and then nothing else is set */
    double *effective_rows; /* by arm: as many equally weighted rows would tell as much */
    double *values;         /* the question's rows x arms */
    const double *held_out; /* the part of them after the training rows */

} robust_scores;

/* Average them with inference.h, which applies the rows' weights and clusters. */
ew_status score_rows(const ew_host *host, const ew_question *question, robust_scores *scores);

/* The treatments that a model is asked about: every arm, or the empty bundle and one other. */
static inline int64_t asked_count(const ew_schema *schema) {
    return schema->treatment_kind == EW_TREATMENT_BUNDLE ? 2 : schema->treatment_count;
}

/* A row's entry for `arm` less its entry for the control, in a table of rows x `arms`. */
static inline double effect_in(const double *table, int64_t arms, int64_t row, int64_t arm) {
    return table[row * arms + arm] - table[row * arms];
}

#endif
