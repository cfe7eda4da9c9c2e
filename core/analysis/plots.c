#include "analysis/plots.h"

#include "analysis/figures.h"
#include "analysis/ranking.h"

#include <math.h>

enum { EFFECT_POINTS = 40, RATE_STEPS = 18 };
static const double RATE_STEP = 0.05;

static json_t *plot_effect(const ew_host *host, const estimates *from, int64_t arm) {
    const int64_t points = from->count < EFFECT_POINTS ? from->count : EFFECT_POINTS;
    const int64_t stride = from->asked - 1;
    const ranked_row *order = rank_by_effect(host, from, arm, -1);
    double effect[EFFECT_POINTS], low[EFFECT_POINTS], high[EFFECT_POINTS];
    for (int64_t p = 0; p < points; p++) {
        const int64_t row = order[(2 * p + 1) * from->count / (2 * points)].row;
        effect[p] = effect_in(from->mean, from->asked, row, arm);
        low[p] = from->low ? from->low[row * stride + arm - 1] : NAN;
        high[p] = from->low ? from->high[row * stride + arm - 1] : NAN;
    }
    host->release(host, order);
    json_t *plot = json_pack("{so}", "effect", figures(effect, points));
    if (!from->low)
        return plot;

    double above = 0, below = 0;
    for (int64_t i = 0; i < from->count; i++) {
        above += from->low[i * stride + arm - 1] > 0;
        below += from->high[i * stride + arm - 1] < 0;
    }
    json_object_update_new(plot, json_pack("{so so so so}", "low", figures(low, points), "high",
                                           figures(high, points), "above_zero",
                                           figure(above / from->count), "below_zero",
                                           figure(below / from->count)));
    return plot;
}

json_t *plot_effects(const ew_host *host, const scored_split *scored) {
    json_t *plots = json_array();
    for (int64_t arm = 1; arm < scored->estimated.asked && arm <= MOST_PLOTTED_EFFECTS; arm++)
        json_array_append_new(plots, plot_effect(host, &scored->estimated, arm));
    return plots;
}

/* The errors that say most, given what is known of these rows. */
static json_t *empty_curves(const scored_split *scored) {
    if (scored->split->truth)
        return json_pack("{s[] s[] s[]}", "rejected", "sqrt_pehe", "recommendation_error");
    return json_pack("{s[] s[]}", "rejected", scored->robust_scores ? "dr_loss" : "factual_rmse");
}

json_t *plot_rejection(const predictor *fitted, const scored_split *scored) {
    json_t *plots = json_object();
    for (int64_t p = 0; p < fitted->policy_count; p++) {
        json_t *curves = empty_curves(scored), *curve;
        for (int step = 0; step <= RATE_STEPS; step++) {
            const double threshold =
                policy_threshold(fitted, p, scored->estimated.factual, step * RATE_STEP);
            json_t *values = measure(scored, (selection){.scores = scored->estimated.scores[p],
                                                         .threshold = threshold,
                                                         .group = -1});
            const char *metric;
            json_object_foreach (curves, metric, curve)
                json_array_append_new(curve, figure(figure_value(json_object_get(values, metric))));
            json_decref(values);
        }
        json_object_set_new(plots, fitted->policies[p].label, curves);
    }
    return plots;
}
