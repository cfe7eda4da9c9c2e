#include "scores.h"

#include <math.h>

/* Weights are scaled to average 1, which steadies them where propensities are small. */
static void score_arm(const ew_rows *rows, const ew_helpers *helpers, int64_t arm,
                      const robust_scores *scores) {
    const int64_t arms = rows->schema->treatment_count;
    double size = 0, population = 0, total = 0, squares = 0;
    for (int64_t i = 0; i < rows->count; i++)
        size += rows->treatments[i] == arm;
    const double lowest = fmin(helpers->clip, 0.5 * size / rows->count);
    for (int64_t i = 0; i < rows->count; i++) {
        const double inverse = scores->values[i * arms + arm] =
            rows->treatments[i] == arm ? 1 / fmax(helpers->propensity[i * arms + arm], lowest) : 0;
        const double weight = ew_weight_of(rows, i) * inverse;
        population += ew_weight_of(rows, i);
        total += weight;
        squares += weight * weight;
    }
    scores->effective_rows[arm] = total * total / squares;
    for (int64_t i = 0, at = arm; i < rows->count; i++, at += arms) {
        const double weight =
            rows->treatments[i] == arm ? scores->values[at] * (population / total) : 0;
        scores->values[at] =
            helpers->outcome[at] + weight * (rows->outcomes[i] - helpers->outcome[at]);
    }
}

ew_status score_rows(const ew_host *host, const ew_question *question, robust_scores *scores) {
    const ew_helpers *helpers;
    EW_TRY(question->cross_fit(host, question, NULL, &helpers));
    *scores = (robust_scores){.fold_count = helpers->fold_count};
    if (helpers->fold_count == 0)
        return EW_OK;
    const int64_t arms = question->rows->schema->treatment_count;
    scores->effective_rows = EW_NEW(host, double, arms);
    scores->values = EW_NEW(host, double, (question->rows->count * arms));
    if (!scores->effective_rows || !scores->values)
        return EW_FAILED;
    for (int64_t arm = 0; arm < arms; arm++)
        score_arm(question->rows, helpers, arm, scores);
    scores->held_out = scores->values + question->training_count * arms;
    return EW_OK;
}
