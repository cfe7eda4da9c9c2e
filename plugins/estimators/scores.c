#include "scores.h"

#include <math.h>

/* Weights are scaled to average 1, which steadies them where propensities are small. */
static void score_arm(const ew_rows *rows, const ew_helpers *helpers, int64_t arm,
                      const robust_scores *scores) {
    const int64_t arms = rows->schema->treatment_count;
    arm_weights *own = &scores->arms[arm];
    const double lowest = fmin(helpers->clip, 0.5 * own->rows / rows->count);
    double population = 0, total = 0, squares = 0;
    for (int64_t i = 0; i < rows->count; i++) {
        population += ew_weight_of(rows, i);
        if (rows->treatments[i] != arm)
            continue;
        own->clipped += helpers->propensity[i * arms + arm] < lowest;
        scores->residual_weights[i] = 1 / fmax(helpers->propensity[i * arms + arm], lowest);
        const double weight = ew_weight_of(rows, i) * scores->residual_weights[i];
        total += weight;
        squares += weight * weight;
    }
    own->effective_rows = total * total / squares;
    for (int64_t i = 0; i < rows->count; i++) {
        double *score = &scores->values[i * arms + arm];
        *score = helpers->outcome[i * arms + arm];
        if (rows->treatments[i] != arm)
            continue;
        scores->residual_weights[i] *= population / total;
        *score += scores->residual_weights[i] * (rows->outcomes[i] - *score);
    }
}

ew_status score_with(const ew_host *host, const ew_rows *rows, const ew_helpers *helpers,
                     robust_scores *scores) {
    const int64_t arms = rows->schema->treatment_count;
    *scores = (robust_scores){.fold_count = helpers->fold_count};
    if (helpers->fold_count == 0)
        return EW_OK;
    scores->expected = helpers->outcome;
    scores->propensity = helpers->propensity;
    scores->arms = EW_NEW(host, arm_weights, arms);
    scores->values = EW_NEW(host, double, (rows->count * arms));
    scores->residual_weights = EW_NEW(host, double, rows->count);
    if (!scores->arms || !scores->values || !scores->residual_weights)
        return EW_FAILED;
    for (int64_t i = 0; i < rows->count; i++)
        scores->arms[rows->treatments[i]].rows++;
    for (int64_t arm = 0; arm < arms; arm++)
        score_arm(rows, helpers, arm, scores);
    return EW_OK;
}

ew_status score_rows(const ew_host *host, const ew_question *question, robust_scores *scores) {
    const ew_helpers *helpers;
    EW_TRY(question->cross_fit(host, question, NULL, &helpers));
    EW_TRY(score_with(host, question->rows, helpers, scores));
    if (scores->fold_count > 0)
        scores->held_out =
            scores->values + question->training_count * question->rows->schema->treatment_count;
    return EW_OK;
}
