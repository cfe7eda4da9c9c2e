#include "twin_report.h"

#include "../ranked.h"
#include "telling.h"

#include <elsewise/sdk/statistics.h>

#define SECTION "The synthetic twin"

enum { MOST_PLOTTED_COHORTS = 4, MOST_PLOTTED_DONORS = 40 };

static const double POOR_FIT = 2; /* times the worst placebo's misfit */

static const char *method_of(const twin_report *report) {
    return report->study->is_classic ? "Synthetic control" : "Synthetic difference in differences";
}

/* The treated are taken as one more draw among the placebos, whose effect is known to be 0. */
static ew_estimate among_placebos(const twin_report *report, double value, const double *effects) {
    const int64_t count = report->tried.count;
    double squares = 0;
    for (int64_t k = 0; k < count; k++)
        squares += effects[k] * effects[k];
    const ew_estimated_mean measured = {value, sqrt(squares / (double)count),
                                        .degrees = fmin(report->study->donors, (double)count) - 1};
    return tested_interval(measured, report->level);
}

static const char *unit_words(const twin_report *report, int64_t place) {
    const panel *data = report->data;
    const int32_t unit = report->units[place];
    const bool is_named =
        data->units.column->levels || data->units.column->kind != EW_VALUES_LABELS;
    return is_named && data->periods.count >= EW_LEAST_GROUP
               ? value_words(report->out, &data->units, unit)
               : words(report->out, "that of row %ld",
                       row_number(data->split, data->first_row[unit]));
}

static const char *treated_words(const twin_report *report, int first, int count) {
    const ew_role_column *units = report->data->units.column;
    if (count > 1)
        return words(report->out, "the %d treated units", count);
    return units->kind == EW_VALUES_LABELS
               ? unit_words(report, first)
               : words(report->out, "%s %s", units->name, unit_words(report, first));
}

static ew_status plot_cohort(const twin_report *report, const cohort_twin *cohort, int first) {
    writer *out = report->out;
    const ranking *periods = &report->data->periods;
    double *x = EW_NEW(out->host, double, periods->count);
    if (!x)
        return EW_FAILED;
    double span[] = {INFINITY, -INFINITY};
    for (int64_t t = 0; t < periods->count; t++) {
        x[t] = axis_value(periods, t);
        span[0] = fmin(span[0], fmin(cohort->observed[t], cohort->synthetic[t]));
        span[1] = fmax(span[1], fmax(cohort->observed[t], cohort->synthetic[t]));
    }
    const double start = (x[cohort->adoption - 1] + x[cohort->adoption]) / 2;
    const ew_series series[] = {
        {sizeof(ew_series), EW_MARK_LINE, "Treated", periods->count, x, .y = cohort->observed},
        {sizeof(ew_series), EW_MARK_LINE, "Synthetic twin", periods->count, x,
         .y = cohort->synthetic},
        {sizeof(ew_series), EW_MARK_REFERENCE, "Adoption", 2, (double[]){start, start}, .y = span}};
    return give_plot(
        out, (ew_plot){.kind = EW_PLOT_CHART,
                       .section = SECTION,
                       .title = words(out, "The twin of %s, from %s",
                                      treated_words(report, first, cohort->size),
                                      value_words(out, periods, cohort->adoption)),
                       .x_label = periods->column->name,
                       .y_label = out->schema->outcome_column,
                       .caption = words(out,
                                        "The twin is a weighted mean of untreated units%s. The two "
                                        "should move together before adoption, and the gap after "
                                        "it is the effect.",
                                        report->study->is_classic
                                            ? ""
                                            : ", moved up or down to the level of the treated"),
                       EW_SERIES(series)});
}

static ew_status tell_events(const twin_report *report) {
    writer *out = report->out;
    const int64_t count = event_count(report->study), first = first_treated_event(report->study);
    double *x = EW_NEW(out->host, double, 4 * count);
    if (!x)
        return EW_FAILED;
    double *y = x + count, *low = y + count, *high = low + count;
    const double unit = effect_unit(out->schema);
    for (int64_t done = 0; done < count; done++) {
        const int64_t k = (first + done) % count; /* the effects first */
        const ew_estimate gap = among_placebos(report, report->fitted.events[k],
                                               report->tried.events + k * report->tried.count);
        x[k] = (double)(k - first), y[k] = unit * gap.value;
        low[k] = unit * gap.low, high[k] = unit * gap.high;
        EW_TRY(give_line(out, "effect", words(out, "since=%ld", (long)(k - first)),
                         method_of(report), gap));
    }
    const ew_series series[] = {
        {sizeof(ew_series), EW_MARK_DOTS, "Before adoption", first, x, y, low, .high = high},
        {sizeof(ew_series), EW_MARK_DOTS, "After", count - first, x + first, y + first, low + first,
         .high = high + first}};
    return give_plot(out, (ew_plot){.kind = EW_PLOT_CHART,
                                    .section = SECTION,
                                    .title = "The gap between the treated and their twin",
                                    .x_label = "periods since adoption",
                                    .y_label = unit > 1 ? "percentage points" : "effect",
                                    .caption = "Each interval is for its own period, and comes "
                                               "from the placebos' gaps in that period.",
                                    EW_SERIES(series),
                                    .style = EW_PLOT_SHOWS_ZERO});
}

static ew_status tell_weights(const twin_report *report) {
    writer *out = report->out;
    const int donors = report->study->donors;
    ranked *order = EW_NEW(out->host, ranked, donors);
    if (!order)
        return EW_FAILED;
    for (int j = 0; j < donors; j++)
        order[j] = (ranked){.key = report->fitted.weights[j], .index = j};
    sort_ranked(order, donors);
    double weights[MOST_PLOTTED_DONORS];
    const char *names[MOST_PLOTTED_DONORS];
    int shown = 0, used = 0;
    for (const ranked *donor = order; donor < order + donors; donor++) {
        const char *name = unit_words(report, report->study->treated + donor->index);
        EW_TRY(give_line(out, "weight", words(out, "%s=%s", report->data->units.column->name, name),
                         "Its part in the twin", bare(donor->key)));
        used += donor->key > 0;
        if (shown < MOST_PLOTTED_DONORS)
            weights[shown] = donor->key, names[shown++] = name;
    }
    const ew_series series[] = {{sizeof(ew_series), .count = shown, .y = weights, .names = names}};
    return give_plot(out, (ew_plot){.kind = EW_PLOT_LIST,
                                    .section = SECTION,
                                    .title = "The donors that make up the twin",
                                    .y_label = "weight",
                                    .caption = words(out,
                                                     "Of the %d untreated units, %d have a weight. "
                                                     "The weights add up to 1.",
                                                     donors, used),
                                    EW_SERIES(series)});
}

static ew_status tell_placebos(const twin_report *report) {
    writer *out = report->out;
    const placebos *tried = &report->tried;
    int64_t as_large = 0;
    double worst = 0;
    for (int64_t k = 0; k < tried->count; k++) {
        as_large += fabs(tried->effects[k]) >= fabs(report->fitted.effect);
        worst = fmax(worst, tried->misfits[k]);
    }
    EW_TRY(give_line(out, "placebo_p", NULL,
                     "The share of effects, with placebos, that are as large",
                     bare((double)(as_large + 1) / (double)(tried->count + 1))));
    EW_TRY(give_line(out, "misfit", NULL, "The typical gap from the twin before adoption",
                     bare(report->fitted.misfit)));
    EW_TRY(give_finding(
        out, (ew_finding){
                 .topic = EW_TOPIC_ANSWER,
                 .text = words(out,
                               "This is the mean effect over the periods after adoption, and "
                               "may not hold for other units. The interval comes from %ld "
                               "placebos, in which untreated units play the treated: %ld of "
                               "them show%s an effect as large.%s",
                               (long)tried->count, (long)as_large, as_large == 1 ? "s" : "",
                               out->schema->feature_count
                                   ? " The twin matches earlier outcomes, and uses no covariate."
                                   : "")}));
    if (report->fitted.misfit <=
        POOR_FIT * worst + 1e-9 * fabs(report->fitted.cohorts->observed[0]))
        return EW_OK;
    return give_caution(
        out, EW_FINDING_GRAVE, "The twin fits poorly.",
        words(out,
              "Even before adoption the treated are typically %s from their twin, and no placebo "
              "is more than %s from its own. So the later gap need not be an effect. %s",
              number_words(out, report->fitted.misfit), number_words(out, worst),
              report->study->is_classic
                  ? "Set `method` to sdid, which allows for a difference in level"
                  : "Add more similar units, or take the outcome per head or as a logarithm"));
}

ew_status tell_twins(const twin_report *report) {
    writer *out = report->out;
    const twins *fitted = &report->fitted;
    const ew_estimate effect = among_placebos(report, fitted->effect, report->tried.effects);
    EW_TRY(give_line(out, "effect", NULL, method_of(report), effect));
    EW_TRY(give_lead(out, SECTION, treated_words(report, 0, report->study->treated), effect,
                     report->level));
    for (int c = 0, first = 0; c < fitted->cohort_count && c < MOST_PLOTTED_COHORTS;
         first += fitted->cohorts[c++].size)
        EW_TRY(plot_cohort(report, &fitted->cohorts[c], first));
    EW_TRY(tell_placebos(report));
    EW_TRY(tell_events(report));
    EW_TRY(tell_weights(report));
    EW_TRY(give_assumptions(out, "The twin stays a twin.",
                            "Without the treatment, the treated would have gone on moving with the "
                            "mix of units that they moved with before.",
                            0));
    return give_finding(out, (ew_finding){.topic = EW_TOPIC_ASSUMPTION,
                                          .headline = "Equal noise.",
                                          .text = "The interval takes a treated unit to be about "
                                                  "as hard to predict as an untreated one."});
}
