#include "run/metrics.h"

#include "base/scope.h"
#include "run/data.h"

#include <math.h>

typedef struct {
    double rows, kept;
    double outcome_error, effect_error, factual_error, robust_error; /* sums of squares */
    double covered, width, wrong;
} totals;

void set_metric(json_t *values, const char *name, double value) {
    if (isfinite(value))
        json_object_set_new(values, name, json_real(value));
}

static double square(double value) {
    return value * value;
}

/* Over every arm; for bundles over the one asked about, as in the FOHL paper. */
static double outcome_error(const ew_schema *schema, const double *means, const double *truth) {
    const int64_t first = is_bundle(schema), asked = asked_count(schema);
    double sum = 0;
    for (int64_t a = first; a < asked; a++)
        sum += square(means[a] - truth[a]);
    return sum / (asked - first);
}

static double effect_error(int64_t asked, const double *means, const double *target) {
    double sum = 0;
    for (int64_t a = 1; a < asked; a++)
        sum += square(means[a] - means[0] - (target[a] - target[0]));
    return sum / (asked - 1);
}

double truth_rmse(const ew_split *split, const double *means) {
    const int64_t asked = asked_count(split->rows->schema);
    double sum = 0;
    for (int64_t i = 0; i < split->rows->count; i++)
        sum += outcome_error(split->rows->schema, means + i * asked, split->truth + i * asked);
    return sqrt(sum / split->rows->count);
}

static bool in_group(const scored_split *scored, selection chosen, int64_t row) {
    return chosen.group < 0 || scored->split->groups[row] == chosen.group;
}

static bool is_kept(selection chosen, int64_t row) {
    return !chosen.scores || chosen.scores[row] <= chosen.threshold;
}

static void add_row(const scored_split *scored, int64_t row, totals *sum) {
    const ew_rows *rows = scored->split->rows;
    const estimates *from = &scored->estimated;
    const int64_t asked = from->asked, effects = asked - 1;
    const double *mean = from->mean + row * asked;
    const double *truth = scored->split->truth ? scored->split->truth + row * asked : NULL;
    sum->kept++;
    if (scored->factual_mean)
        sum->factual_error += square(scored->factual_mean[row] - rows->outcomes[row]);
    if (scored->robust_scores)
        sum->robust_error += effect_error(asked, mean, scored->robust_scores + row * asked);
    for (int64_t a = 1; from->low && a < asked; a++) {
        const double low = from->low[row * effects + a - 1],
                     high = from->high[row * effects + a - 1];
        sum->width += (high - low) / effects;
        if (truth && low <= truth[a] - truth[0] && truth[a] - truth[0] <= high)
            sum->covered += 1.0 / effects;
    }
    if (!truth)
        return;
    sum->outcome_error += outcome_error(rows->schema, mean, truth);
    sum->effect_error += effect_error(asked, mean, truth);
    sum->wrong += truth[best_treatment(rows->schema, mean, asked)] !=
                  truth[best_treatment(rows->schema, truth, asked)];
}

static double average_effect_error(const scored_split *scored, selection chosen, double kept) {
    const int64_t asked = scored->estimated.asked;
    double error = 0;
    for (int64_t a = 1; a < asked; a++) {
        double bias = 0;
        for (int64_t i = 0; i < scored->estimated.count; i++) {
            const double *mean = scored->estimated.mean + i * asked;
            const double *truth = scored->split->truth + i * asked;
            if (in_group(scored, chosen, i) && is_kept(chosen, i))
                bias += mean[a] - mean[0] - (truth[a] - truth[0]);
        }
        error += fabs(bias / kept);
    }
    return error / (asked - 1);
}

json_t *measure(const scored_split *scored, selection chosen) {
    totals sum = {0};
    for (int64_t i = 0; i < scored->estimated.count; i++) {
        if (!in_group(scored, chosen, i))
            continue;
        sum.rows++;
        if (is_kept(chosen, i))
            add_row(scored, i, &sum);
    }
    /* With no rows kept the ratios are NaN, and so those metrics are absent. */
    json_t *values = json_object();
    if (scored->split->truth) {
        set_metric(values, "rmse", sqrt(sum.outcome_error / sum.kept));
        set_metric(values, "sqrt_pehe", sqrt(sum.effect_error / sum.kept));
        set_metric(values, "ate_error", average_effect_error(scored, chosen, sum.kept));
        set_metric(values, "recommendation_error", sum.wrong / sum.rows);
    }
    if (scored->split->truth && scored->estimated.low)
        set_metric(values, "coverage", sum.covered / sum.kept);
    if (scored->estimated.low)
        set_metric(values, "interval_width", sum.width / sum.kept);
    if (scored->factual_mean)
        set_metric(values, "factual_rmse", sqrt(sum.factual_error / sum.kept));
    if (scored->robust_scores)
        set_metric(values, "dr_loss", sum.robust_error / sum.kept);
    if (chosen.scores)
        set_metric(values, "rejected", (sum.rows - sum.kept) / sum.rows);
    return values;
}

json_t *measure_groups(const ew_host *host, const ew_data *data, const scored_split *scored,
                       selection chosen) {
    chosen.group = -1;
    json_t *values = measure(scored, chosen), *value;
    for (chosen.group = 0; scored->split->groups && chosen.group < data->group_count;
         chosen.group++) {
        json_t *of_group = scope_keep(host, measure(scored, chosen));
        const char *name;
        json_object_foreach (of_group, name, value)
            json_object_set(
                values, scope_format(host, "%s.%s", name, data->group_names[chosen.group]), value);
    }
    return values;
}
