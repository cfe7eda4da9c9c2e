#include "analysis/held_out.h"

#include "analysis/figures.h"
#include "analysis/ranking.h"
#include "base/json.h"
#include "base/scope.h"
#include <elsewise/sdk/statistics.h>

#include <math.h>

typedef struct {
    const ew_host *host;
    const ew_schema *schema;
    int64_t count, arms;
    const double *predicted, *scores; /* rows x arms */
    const double *training_means;
    json_t *metrics, *plots;
} judging;

/* Rows are independent, so every metric is a mean of one term a row. */
static void set_mean(const judging *work, const char *name, const double *terms) {
    const ew_sample_mean summary = ew_mean_of(terms, work->count);
    set_metric(work->metrics, name, summary.mean);
    set_metric(work->metrics, scope_format(work->host, "%s_se", name), summary.standard_error);
}

/* The scores' noise is most of either loss, and cancels row by row. */
static void gain_over_constant(const judging *work) {
    double *terms = NEW(work->host, double, work->count);
    for (int64_t i = 0; i < work->count; i++)
        for (int64_t arm = 1; arm < work->arms; arm++) {
            const double score = effect_in(work->scores, work->arms, i, arm);
            const double constant = effect_in(work->training_means, work->arms, 0, arm);
            const double predicted = effect_in(work->predicted, work->arms, i, arm);
            terms[i] += (pow(score - constant, 2) - pow(score - predicted, 2)) / (work->arms - 1);
        }
    set_mean(work, "dr_gain", terms);
}

static double *centred_effects(const judging *work, const double *table, int64_t arm) {
    double *effects = NEW(work->host, double, work->count);
    for (int64_t i = 0; i < work->count; i++)
        effects[i] = effect_in(table, work->arms, i, arm);
    const double mean = ew_mean_of(effects, work->count).mean;
    for (int64_t i = 0; i < work->count; i++)
        effects[i] -= mean;
    return effects;
}

/* The best linear predictor of the true effect from the predicted one (Chernozhukov, Demirer, Duflo
 * and Fernandez-Val 2018), with a jackknife (HC3) standard error that is clustered by row. */
static void calibrate(const judging *work) {
    double *products = NEW(work->host, double, work->count), product = 0;
    double *squares = NEW(work->host, double, work->count), square = 0;
    for (int64_t arm = 1; arm < work->arms; arm++) {
        const double *predicted = centred_effects(work, work->predicted, arm);
        const double *scores = centred_effects(work, work->scores, arm);
        for (int64_t i = 0; i < work->count; i++) {
            products[i] += predicted[i] * scores[i];
            squares[i] += predicted[i] * predicted[i];
            product += predicted[i] * scores[i];
            square += predicted[i] * predicted[i];
        }
        work->host->release(work->host, predicted);
        work->host->release(work->host, scores);
    }
    const double slope = product / square;
    double variance = 0;
    for (int64_t i = 0; i < work->count; i++)
        variance += pow((products[i] - slope * squares[i]) / (square - squares[i]), 2);
    set_metric(work->metrics, "calibration_slope", slope);
    if (work->count < 3)
        return;
    set_metric(work->metrics, "calibration_slope_se", sqrt(variance));
    set_metric(work->metrics, "calibration_p", erfc(slope / sqrt(2 * variance)) / 2);
}

static void judge_ranking(const judging *work, const scored_split *scored) {
    double *terms = NEW(work->host, double, work->count), curve[QINI_POINTS];
    double *pooled = NEW(work->host, double, work->count);
    json_t *curves = json_array();
    for (int64_t arm = 1; arm < work->arms; arm++) {
        qini(work->host, scored, arm, curve, terms);
        for (int64_t i = 0; i < work->count; i++)
            pooled[i] += terms[i] / (work->arms - 1);
        if (arm <= MOST_PLOTTED_EFFECTS)
            json_array_append_new(curves, figures(curve, QINI_POINTS));
    }
    set_mean(work, "qini", pooled);
    json_object_set_new(work->plots, "qini", curves);
}

static void value_recommendations(const judging *work) {
    const int64_t arms = work->arms;
    const int64_t for_all = best_treatment(work->schema, work->training_means, arms);
    double *gains = NEW(work->host, double, work->count), *shares = NEW(work->host, double, arms);
    double value = 0;
    for (int64_t i = 0; i < work->count; i++) {
        const double *scores = work->scores + i * arms;
        const int64_t advised = best_treatment(work->schema, work->predicted + i * arms, arms);
        gains[i] = benefit_sign(work->schema) * (scores[advised] - scores[for_all]);
        value += scores[advised] / work->count;
        shares[advised] += 1.0 / work->count;
    }
    const bool binary = work->schema->outcome_kind == EW_OUTCOME_BINARY;
    set_metric(work->metrics, "policy_value", binary ? fmin(fmax(value, 0), 1) : value);
    set_mean(work, "policy_gain", gains);
    json_object_set_new(
        work->plots, "recommendations",
        json_pack("{sI so}", "best_for_all", (json_int_t)for_all, "shares", figures(shares, arms)));
}

void judge_held_out(const ew_host *host, const scored_split *scored, const double *training_means,
                    json_t *metrics, json_t *plots) {
    const judging work = {.host = scope_open(host),
                          .schema = scored->split->rows->schema,
                          .count = scored->estimated.count,
                          .arms = scored->estimated.asked,
                          .predicted = scored->estimated.mean,
                          .scores = scored->robust_scores,
                          .training_means = training_means,
                          .metrics = metrics,
                          .plots = plots};
    gain_over_constant(&work);
    if (effects_vary(scored))
        calibrate(&work);
    judge_ranking(&work, scored);
    value_recommendations(&work);
    scope_close(work.host);
}
