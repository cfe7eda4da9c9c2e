#include "sets.h"

#include "../claims.h"
#include "../groups.h"
#include "../methods.h"
#include "../restated.h"

#include <string.h>

ew_status validate_sets(const ew_host *host, const ew_schema *schema, ew_keyed_texts sets) {
    for (int64_t k = 0; k < sets.texts.count; k++)
        if (!sets.keys[k])
            return EW_REFUSE(host,
                             "'adjustment_sets' has '%s' in no set; give each set a name, "
                             "with its list of covariates",
                             sets.texts.items[k]);
    return validate_columns(host, schema, "adjustment_sets", sets.texts);
}

/* The lines of the plot: each set, and then all covariates, for each arm but the control. */
typedef struct {
    int64_t count;
    const char **names, **details;
    double *y, *low, *high;
} lineup;

static void add_line(writer *out, lineup *lines, const char *set, const char *columns, int64_t arm,
                     ew_estimate effect) {
    const int64_t k = lines->count++;
    const double unit = effect_unit(out->schema);
    lines->names[k] = out->schema->treatment_count > 2
                          ? words(out, "%s, in %s", set, out->schema->treatment_names[arm])
                          : set;
    lines->details[k] = columns;
    lines->y[k] = unit * effect.value;
    lines->low[k] = unit * effect.low;
    lines->high[k] = unit * effect.high;
}

static bool comes_from(const ew_feature *feature, ew_texts columns) {
    for (int64_t k = 0; k < columns.count; k++)
        if (strcmp(columns.items[k], feature->column) == 0 ||
            (feature->source && strcmp(columns.items[k], feature->source) == 0))
            return true;
    return false;
}

static ew_status weigh_for_set(const ew_host *host, const ew_question *question, scope whole,
                               const trimming *cut, ew_texts columns, population *people,
                               weighting *by) {
    const ew_schema *schema = question->rows->schema;
    const ew_question *narrower;
    bool *without = EW_NEW(host, bool, schema->feature_count);
    for (int64_t j = 0; without && j < schema->feature_count; j++)
        without[j] = !comes_from(ew_feature_at(schema, j), columns);
    EW_TRY(without ? restate(host, question, (restatement){.without = without}, &narrower)
                   : EW_FAILED);
    EW_TRY(gather_population(host, narrower, people));
    EW_TRY(keep_untrimmed(host, cut, people));
    people->conditional = whole.by->people->conditional;
    if (people->known) {
        people->helpers.propensity = whole.by->people->helpers.propensity;
        people->helpers.clip = 0;
    }
    return weigh_for_target(host, people, whole.by->target, by);
}

static ew_status try_set(writer *out, const ew_question *question, scope whole, const trimming *cut,
                         const char *name, ew_texts columns, lineup *lines) {
    population people;
    weighting by;
    EW_TRY(weigh_for_set(out->host, question, whole, cut, columns, &people, &by));
    const scope own = {&by, .level = whole.level};
    const char *listed = series_words(out, columns.items, columns.count);
    arm_mean base = {0}, mean = {0};
    EW_TRY(estimate_mean(out->host, own, 0, &base));
    for (int64_t arm = 1; arm < out->schema->treatment_count; arm++) {
        EW_TRY(estimate_mean(out->host, own, arm, &mean));
        ew_estimate effect = tested_difference_of(own, &mean, &base);
        effect.treatment = out->schema->treatment_names[arm];
        effect.group = words(out, "adjustment_set=%s", name);
        if (!isnan(effect.value))
            EW_TRY(give_quantity(out, "effect", effect));
        add_line(out, lines, name, listed, arm, effect);
    }
    tell_method(out, "The analysis was repeated with the adjustment set '%s' (%s).", name, listed);
    return written(out);
}

ew_status compare_sets(writer *out, const ew_question *question, scope whole, const trimming *cut,
                       ew_keyed_texts sets, const arm_mean *means) {
    const int64_t count = sets.texts.count, most = (count + 1) * out->schema->treatment_count;
    if (count == 0)
        return EW_OK;
    const char **texts = EW_NEW(out->host, const char *, 2 * most);
    double *cells = EW_NEW(out->host, double, 3 * most);
    if (!texts || !cells)
        return EW_FAILED;
    lineup lines = {0, texts, texts + most, cells, cells + most, cells + 2 * most};
    for (int64_t first = 0, end = 0; first < count; first = end) {
        while (end < count && strcmp(sets.keys[end], sets.keys[first]) == 0)
            end++;
        EW_TRY(try_set(out, question, whole, cut, sets.keys[first],
                       (ew_texts){end - first, sets.texts.items + first}, &lines));
    }
    for (int64_t arm = 1; arm < out->schema->treatment_count; arm++)
        add_line(out, &lines, "all covariates", "the answer", arm,
                 difference_of(whole, means + arm, means));
    const ew_series series[] = {{sizeof(ew_series), 0, "adjustment_set", lines.count, NULL, lines.y,
                                 lines.low, lines.high, lines.names, lines.details}};
    return give_plot(
        out, (ew_plot){.kind = EW_PLOT_LIST,
                       .section = "Adjustment sets",
                       .title = "The effect under each adjustment set",
                       .y_label = effect_unit(out->schema) == 1 ? "effect" : "effect, in points",
                       .caption = "Each set has nuisance models of its own. One that lacks a "
                                  "confounder gives a biased effect.",
                       EW_SERIES(series)});
}
