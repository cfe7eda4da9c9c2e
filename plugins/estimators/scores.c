#include "scores.h"

#include <elsewise/sdk/statistics.h>
#include <math.h>

/* Weights are scaled to average 1, which steadies them where propensities are small. */
static void score_arm(const ew_rows *rows, const ew_helpers *helpers, int64_t arm,
                      const robust_scores *scores) {
    const int64_t arms = rows->schema->treatment_count;
    arm_weights *own = &scores->arms[arm];
    const double lowest = fmin(helpers->clip, 0.5 * own->rows / rows->count);
    double total = 0, squares = 0;
    for (int64_t i = 0; i < rows->count; i++) {
        const double propensity = helpers->propensity[i * arms + arm];
        const double weight = rows->treatments[i] == arm ? 1 / fmax(propensity, lowest) : 0;
        own->clipped += propensity < lowest;
        scores->values[i * arms + arm] = weight;
        total += weight;
        squares += weight * weight;
    }
    own->effective_rows = total * total / squares;
    for (int64_t i = 0; i < rows->count; i++) {
        const double expected = helpers->outcome[i * arms + arm];
        double *cell = &scores->values[i * arms + arm];
        *cell = expected + *cell * rows->count / total * (rows->outcomes[i] - expected);
    }
}

ew_status score_rows(const ew_host *host, const ew_question *question, robust_scores *scores) {
    const ew_rows *rows = question->rows;
    const int64_t arms = rows->schema->treatment_count;
    const ew_helpers *helpers;
    EW_TRY(question->cross_fit(host, question, NULL, &helpers));
    *scores = (robust_scores){.fold_count = helpers->fold_count};
    if (helpers->fold_count == 0)
        return EW_OK;
    scores->arms = EW_NEW(host, arm_weights, arms);
    scores->values = EW_NEW(host, double, (rows->count * arms));
    if (!scores->arms || !scores->values)
        return EW_FAILED;
    scores->held_out = scores->values + question->training_count * arms;
    for (int64_t i = 0; i < rows->count; i++)
        scores->arms[rows->treatments[i]].rows++;
    for (int64_t arm = 0; arm < arms; arm++)
        score_arm(rows, helpers, arm, scores);
    return EW_OK;
}

ew_estimate normal_estimate(double value, double standard_error, double level) {
    enum { AS_GOOD_AS_NORMAL = 2000 };
    const double half_width = ew_student_half_width(level, AS_GOOD_AS_NORMAL) * standard_error;
    return (ew_estimate){.size = sizeof(ew_estimate),
                         .value = value,
                         .standard_error = standard_error,
                         .low = value - half_width,
                         .high = value + half_width};
}
