#include "effect.h"

#include "scores.h"

#include <elsewise/sdk/fits.h>
#include <elsewise/sdk/rows.h>

ew_status regress_on_covariates(const ew_host *host, const ew_question *question,
                                const double *values, uint32_t outcome_kind,
                                const ew_helpers **helpers) {
    ew_rows rows = ew_rows_slice(question->rows, 0, question->rows->count);
    rows.schema = ew_regression_schema(host, rows.schema, outcome_kind);
    rows.outcomes = values;
    const ew_helper_request request = {sizeof request, EW_HELPER_OUTCOME, .rows = &rows};
    return rows.schema ? question->cross_fit(host, question, &request, helpers) : EW_FAILED;
}

static ew_status make_room(const ew_host *host, int64_t count, effect_scores *effect) {
    double *room = EW_NEW(host, double, 3 * count);
    if (room)
        *effect = (effect_scores){room, room + count, room + 2 * count};
    return room ? EW_OK : EW_FAILED;
}

static ew_status score_slope(const ew_host *host, const ew_question *question,
                             effect_scores *slope) {
    const ew_rows *rows = question->rows;
    const double *doses = question->data->train->dose;
    const ew_helpers *of_dose, *of_outcome;
    EW_TRY(regress_on_covariates(host, question, doses, EW_OUTCOME_CONTINUOUS, &of_dose));
    EW_TRY(regress_on_covariates(host, question, rows->outcomes, rows->schema->outcome_kind,
                                 &of_outcome));
    if (of_dose->fold_count == 0 || of_outcome->fold_count == 0)
        return EW_OK;
    double total = 0, squares = 0, products = 0;
    for (int64_t i = 0; i < rows->count; i++) {
        const double excess = doses[i] - of_dose->outcome[i], weight = weight_of(rows, i);
        total += weight;
        squares += weight * excess * excess;
        products += weight * excess * (rows->outcomes[i] - of_outcome->outcome[i]);
    }
    if (squares == 0)
        return EW_OK;
    EW_TRY(make_room(host, rows->count, slope));
    const double value = products / squares;
    for (int64_t i = 0; i < rows->count; i++) {
        const double excess = doses[i] - of_dose->outcome[i];
        slope->weights[i] = excess * total / squares;
        slope->residuals[i] = rows->outcomes[i] - of_outcome->outcome[i] - value * excess;
        slope->scores[i] = value + slope->weights[i] * slope->residuals[i];
    }
    return EW_OK;
}

static ew_status score_contrast(const ew_host *host, const ew_question *question, int64_t arm,
                                effect_scores *effect) {
    const ew_rows *rows = question->rows;
    const int64_t arms = rows->schema->treatment_count;
    robust_scores scores;
    EW_TRY(score_rows(host, question, &scores));
    if (scores.fold_count == 0)
        return EW_OK;
    EW_TRY(make_room(host, rows->count, effect));
    for (int64_t i = 0; i < rows->count; i++) {
        const int32_t own = rows->treatments[i];
        effect->scores[i] = effect_in(scores.values, arms, i, arm);
        effect->residuals[i] = rows->outcomes[i] - scores.expected[i * arms + own];
        effect->weights[i] = ((own == arm) - (own == 0)) * scores.residual_weights[i];
    }
    return EW_OK;
}

ew_status score_effect(const ew_host *host, const ew_question *question, int64_t arm,
                       effect_scores *effect) {
    *effect = (effect_scores){0};
    return question->data->train->dose ? score_slope(host, question, effect)
                                       : score_contrast(host, question, arm, effect);
}
