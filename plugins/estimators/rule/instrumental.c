/* With Y and T a row's scores for the instrument's effects on the outcome and on the treatment,
 *
 *     score = effect(x) + (Y - effect(x) T) / compliance(x),   compliance(x) = E[T | x]
 *
 * whose mean at x is the effect there if either function is right. Both are cross-fitted. */
#include "instrumental.h"

#include "../instrumented.h"
#include "show.h"

#include <math.h>

/* As a share of the mean. Where the instrument moves fewer, a score leans on effect(x) instead. */
static const double LEAST_COMPLIANCE = 0.2;

static ew_status refuse_weak(writer *out) {
    ew_log(out->host, EW_LOG_NOTE, "no rule is sought, since the instrument is weak");
    return give_finding(
        out, (ew_finding){.section = RULE_SECTION,
                          .headline = "No rule is sought.",
                          .text = "The instrument is too weak to show who gains the most."});
}

/* Replaces each row's guess at its effect by its score. */
static void correct(const instrumented *study, const double *compliance, double usual,
                    double *effects) {
    for (int64_t i = 0; i < study->sample.count; i++)
        effects[i] += (study->outcome_scores[i] - effects[i] * study->treatment_scores[i]) /
                      (usual * fmax(compliance[i] / usual, LEAST_COMPLIANCE));
}

ew_status score_by_instrument(writer *out, const ew_question *question, const ew_rows **rows,
                              robust_scores *scores) {
    const ew_host *host = out->host;
    instrumented study;
    *scores = (robust_scores){0};
    EW_TRY(score_instruments(host, question, &study));
    if (!study.outcome_scores)
        return EW_OK;
    const ew_estimated_mean moved = ew_weighted_mean(&study.sample, study.treatment_scores);
    if (!(pow(moved.value / moved.standard_error, 2) >= EW_STRONG_F))
        return refuse_weak(out);

    question = study.outcomes.question;
    const int64_t count = study.sample.count;
    const double average =
        ew_weighted_mean(&study.sample, study.outcome_scores).value / moved.value;
    const ew_helpers *compliance, *guess;
    double *effects = EW_NEW(host, double, 2 * count),
           *values = EW_NEW(host, double, 2 * count + 2);
    if (!effects || !values)
        return EW_FAILED;
    EW_TRY(regress_on_covariates(host, question, study.treatment_scores, EW_OUTCOME_CONTINUOUS,
                                 &compliance));
    for (int64_t i = 0; i < count; i++)
        effects[i] = average;
    correct(&study, compliance->outcome, moved.value, effects);
    EW_TRY(regress_on_covariates(host, question, effects, EW_OUTCOME_CONTINUOUS, &guess));
    effects = memcpy(effects + count, guess->outcome, count * sizeof *effects);
    correct(&study, compliance->outcome, moved.value, effects);
    for (int64_t i = 0; i < count; i++)
        values[2 * i + 1] = effects[i];
    values[2 * count] = values[2 * count + 1] = moved.degrees + 1;
    *rows = question->rows;
    *scores = (robust_scores){guess->fold_count, values + 2 * count, .values = values};
    return give_finding(
        out,
        (ew_finding){.section = RULE_SECTION,
                     .text = "These gains come from the instrument. They assume that those "
                             "whom it moves gain as much as others with the same covariates."});
}
