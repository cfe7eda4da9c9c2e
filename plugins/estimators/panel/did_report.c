#include "did_report.h"

#include "../groups.h"
#include "telling.h"
#include "trends.h"

#define METHOD "Difference in differences, on the treated"
#define TRENDS_SECTION "If trends are not parallel"
#define GROUPS_SECTION "Effects by cohort and group"

static const double DOUBTFUL_P = 0.01, DAMNING_P = 0.001, NOTABLE_SHARE = 0.1;

/* Points with intervals, in the unit in which effects are shown. */
typedef struct {
    ew_series series;
    double *x, *y, *low, *high, unit;
    const char **names, **details;
} points;

static ew_status make_points(const writer *out, int64_t most, points *made) {
    double *room = EW_NEW(out->host, double, 4 * most);
    const char **names = EW_NEW(out->host, const char *, 2 * most);
    if (!room || !names)
        return EW_FAILED;
    *made = (points){.x = room,
                     room + most,
                     room + 2 * most,
                     room + 3 * most,
                     effect_unit(out->schema),
                     names,
                     names + most};
    made->series = (ew_series){
        sizeof(ew_series), EW_MARK_DOTS,       .x = made->x,         .y = made->y,
        .low = made->low,  .high = made->high, .names = made->names, .details = made->details};
    return EW_OK;
}

static void add_point(points *all, double x, const char *name, const char *detail,
                      ew_estimate point) {
    const int64_t k = all->series.count++;
    const bool bounded = isfinite(point.high - point.low);
    all->x[k] = x, all->y[k] = all->unit * point.value;
    all->low[k] = bounded ? all->unit * point.low : NAN;
    all->high[k] = bounded ? all->unit * point.high : NAN;
    all->names[k] = name, all->details[k] = detail;
}

static ew_status give_list(const writer *out, const char *section, const char *title,
                           const char *caption, const points *all) {
    const ew_series series[] = {all->series};
    return give_plot(out, (ew_plot){.kind = EW_PLOT_LIST,
                                    .section = section,
                                    .title = title,
                                    .y_label = all->unit > 1 ? "percentage points" : "effect",
                                    .caption = caption,
                                    EW_SERIES(series),
                                    .style = EW_PLOT_SHOWS_ZERO});
}

static const char *cluster_noun(const did_plan *plan) {
    return plan->data->split->rows->clusters ? "cluster"
           : follows_units(plan->data)       ? "unit"
                                             : "row";
}

ew_status tell_events(const did_report *report) {
    writer *out = report->out;
    const event_study *study = report->study;
    for (int64_t k = 0; k < study->count; k++) {
        const char *group = words(out, "since=%ld", (long)(study->earliest + k));
        if (k == study->base)
            EW_TRY(give_line(out, "effect", group, "The base period", bare(0)));
        if (isnan(study->events[k].value))
            continue;
        ew_estimate band = interval_of(study->events[k], report->band_level);
        band.p_value = 0;
        EW_TRY(give_line(out, "effect", group, METHOD,
                         interval_of(study->events[k], report->question->level)));
        EW_TRY(give_line(out, "effect_simultaneous", group, "With a band for all periods", band));
    }
    return EW_OK;
}

static ew_status plot_events(const did_report *report) {
    writer *out = report->out;
    const event_study *study = report->study;
    points sides[2];
    EW_TRY(make_points(out, study->count, &sides[0]));
    EW_TRY(make_points(out, study->count, &sides[1]));
    for (int64_t k = 0, since = study->earliest; k < study->count; k++, since++)
        if (k == study->base || !isnan(study->events[k].value))
            add_point(&sides[since >= 0], (double)since, "", "",
                      k == study->base ? bare(0)
                                       : interval_of(study->events[k], report->band_level));
    sides[0].series.label = "Before adoption", sides[1].series.label = "After";
    const ew_series series[] = {sides[0].series, sides[1].series};
    return give_plot(
        out,
        (ew_plot){.kind = EW_PLOT_CHART,
                  .title = "Event study",
                  .x_label = "periods since adoption",
                  .y_label = words(out, "effect on %s%s", out->schema->outcome_column,
                                   sides[0].unit > 1 ? ", in percentage points" : ""),
                  .caption = words(out,
                                   "Each point is the change since the base period, less that "
                                   "of the controls. The whiskers hold for all points at once, "
                                   "at %g%%. If trends are parallel, those before adoption "
                                   "are near 0. The outer points rest on fewer cohorts.",
                                   100 * report->question->level),
                  EW_SERIES(series),
                  .style = EW_PLOT_SHOWS_ZERO});
}

ew_status tell_cohorts(const did_report *report) {
    writer *out = report->out;
    const ranking *periods = &report->plan->data->periods;
    points all;
    EW_TRY(make_points(out, periods->count, &all));
    for (int64_t g = 0; g < periods->count; g++) {
        const summary cohort = report->study->cohorts[g];
        if (isnan(cohort.value))
            continue;
        const ew_estimate effect = interval_of(cohort, report->question->level);
        const char *name = value_words(out, periods, g);
        EW_TRY(give_line(out, "effect", words(out, "cohort=%s", name), METHOD, effect));
        add_point(&all, 0, name, count_words(out, cohort.clusters[1], cluster_noun(report->plan)),
                  effect);
    }
    return all.series.count < 2
               ? EW_OK
               : give_list(out, GROUPS_SECTION, "The effect by period of adoption",
                           "Each is the mean over the cohort's treated periods, so earlier cohorts "
                           "have had longer for an effect to grow or fade.",
                           &all);
}

static ew_status tell_basis(const did_report *report) {
    writer *out = report->out;
    const did_plan *plan = report->plan;
    const summary overall = report->study->overall;
    const char *noun = cluster_noun(plan);
    const char *basis = words(
        out,
        "This is the mean effect over the %s after adoption, and may not hold for those who never "
        "adopt. It compares %s with %s %s treated%s.",
        count_words(out, report->study->treated_rows, "row"),
        count_words(out, overall.clusters[1], words(out, "treated %s", noun)),
        count_words(out, overall.clusters[0], noun), plan->uses_not_yet ? "not yet" : "never",
        plan->covariate_count ? ", allowing for the covariates" : "");
    EW_TRY(give_finding(out, (ew_finding){.topic = EW_TOPIC_ANSWER, .text = basis}));
    if (!follows_units(plan->data) && !report->question->rows->clusters)
        EW_TRY(give_caution(out, EW_FINDING_PLAIN, "The interval may be too narrow.",
                            "The rows are taken as independent. If the treatment comes to whole "
                            "places or firms, name their column as the `cluster`"));
    if (!isfinite(overall.spread))
        return give_caution(out, EW_FINDING_PLAIN, "No interval.",
                            words(out,
                                  "With one treated %s and one to compare it with, nothing shows "
                                  "how far they differ by chance. Add more of either",
                                  noun));
    if (!overall.borrows)
        return EW_OK;
    const bool few_treated = overall.clusters[1] <= overall.clusters[0];
    return give_finding(
        out, (ew_finding){.topic = EW_TOPIC_ASSUMPTION,
                          .headline = "Equal noise.",
                          .text = words(out,
                                        "The %s %ss are too few to show their own noise, so the "
                                        "interval takes it to be like that of the others.",
                                        few_treated ? "treated" : "untreated", noun)});
}

static ew_status tell_shortfalls(const did_report *report) {
    writer *out = report->out;
    const panel *data = report->plan->data;
    const event_study *study = report->study;
    int64_t treated = 0;
    for (int64_t i = 0; i < data->split->rows->count; i++)
        treated += data->periods.of_row[i] >= data->adoption[data->units.of_row[i]];
    if (treated > study->treated_rows)
        EW_TRY(give_caution(out, EW_FINDING_PLAIN, "Some treated rows are left out.",
                            words(out,
                                  "Of the %ld treated rows, %ld have no base period before "
                                  "adoption, or no control in their own period. The answer is "
                                  "about the others",
                                  (long)treated, (long)(treated - study->treated_rows))));
    if (study->unadjusted > 0)
        EW_TRY(give_caution(out, EW_FINDING_PLAIN, "Too few controls for the covariates.",
                            words(out,
                                  "For %s of the treated rows the controls are too few to adjust "
                                  "for so many covariates, and none is used. Name fewer "
                                  "`covariates`",
                                  share_words(out, study->unadjusted))));
    if (study->stranded > NOTABLE_SHARE)
        EW_TRY(give_caution(out, EW_FINDING_PLAIN, "Poor overlap.",
                            words(out,
                                  "For %s of the treated rows no control has like covariates, so "
                                  "their trend without the treatment is a straight line's guess. "
                                  "Leave out any covariate that only marks who is treated",
                                  share_words(out, fmin(study->stranded, 1)))));
    return EW_OK;
}

ew_status tell_answer(const did_report *report) {
    writer *out = report->out;
    const ew_estimate effect = interval_of(report->study->overall, report->question->level);
    EW_TRY(give_line(out, "effect", NULL, METHOD, effect));
    EW_TRY(give_lead(out, "Difference in differences", "those who adopt it", effect,
                     report->question->level));
    EW_TRY(plot_events(report));
    EW_TRY(tell_basis(report));
    EW_TRY(tell_shortfalls(report));
    return give_assumptions(
        out, "Parallel trends.",
        words(out,
              "Without the treatment, %s would have changed as much for those who adopt it as for "
              "controls%s. They may differ in any way that stays the same over time.%s",
              mean_words(out), report->plan->covariate_count ? " with the same covariates" : "",
              follows_units(report->plan->data)
                  ? ""
                  : " Each period's rows are drawn from the same kinds of people."),
        report->plan->anticipation);
}

static ew_status give_bounds(const writer *out, const char *group, const char *method,
                             range found) {
    ew_estimate end = {.value = found.low, .standard_error = NAN, found.low, found.high};
    EW_TRY(give_line(out, "lower_bound", group, method, end));
    end.value = found.high;
    return give_line(out, "upper_bound", group, method, end);
}

static ew_status tell_bounds(const did_report *report, const double *bends, int64_t bend_count) {
    static const double MULTIPLES[] = {0.5, 1, 2};
    writer *out = report->out;
    const event_study *study = report->study;
    const double level = report->question->level, effect = study->overall.value;
    points all;
    EW_TRY(make_points(out, 1 + EW_COUNT(MULTIPLES) + bend_count, &all));
    add_point(&all, 0, "Parallel trends", "", interval_of(study->overall, level));
    for (int64_t k = 0; k < EW_COUNT(MULTIPLES); k++) {
        const char *name = words(out, "Drift of up to %g \u00d7 the earlier", MULTIPLES[k]);
        const range found = bound_by_earlier_moves(study, study->count, MULTIPLES[k], level);
        EW_TRY(give_bounds(out, MULTIPLES[k] == 1 ? NULL : words(out, "drift=%g", MULTIPLES[k]),
                           name, found));
        add_point(&all, 0, name, "", (ew_estimate){.value = effect, NAN, found.low, found.high});
    }
    for (const double *bend = bends; bend < bends + bend_count; bend++) {
        const char *name = *bend > 0 ? words(out, "The earlier trend bends by up to %g", *bend)
                                     : "The earlier trend goes straight on";
        const char *group = words(out, "smoothness=%g", *bend);
        const range found = bound_by_smoothness(study, study->count, *bend, level);
        EW_TRY(give_bounds(out, group, name, found));
        add_point(&all, 0, name, "",
                  (ew_estimate){.value = (found.low + found.high) / 2, NAN, found.low, found.high});
        if (isfinite(study->events[-study->earliest].spread) &&
            study->events[-study->earliest].weight > 0)
            EW_TRY(give_bounds(out, words(out, "since=0 %s", group), name,
                               bound_by_smoothness(study, -study->earliest, *bend, level)));
    }
    return give_list(out, TRENDS_SECTION, "The effect under weaker assumptions",
                     "Drift is how far the gap between the treated and their controls would have "
                     "moved in each period without the treatment, beside its largest move before "
                     "adoption. Each interval allows for that and for chance.",
                     &all);
}

static ew_status tell_test(const did_report *report, trend_test test, double breakdown) {
    writer *out = report->out;
    const char *span = count_words(out, test.leads + 1, "period");
    const char *p = p_words(out, test.p);
    EW_TRY(give_line(out, "pretrend_p", NULL, "Against parallel trends before adoption",
                     bare(test.p)));
    if (test.p >= DOUBTFUL_P)
        return give_finding(
            out, (ew_finding){
                     .topic = EW_TOPIC_ANSWER,
                     .text = words(
                         out,
                         "In the last %s before adoption, the trends %s (%s). "
                         "That does not prove that they would have been "
                         "parallel afterwards.",
                         span, test.p < 0.05 ? "may have differed" : "did not clearly differ", p)});
    return give_caution(
        out, test.p < DAMNING_P && breakdown < 1 ? EW_FINDING_GRAVE : EW_FINDING_PLAIN,
        "Trends were not parallel.",
        words(out,
              "In the last %s before adoption, the treated and their controls already moved apart "
              "(%s), so trust the bounds more than the estimate. Add the covariates that drive the "
              "trend, or set `anticipation` if the effect starts early",
              span, p));
}

static ew_status tell_breakdown(writer *out, double breakdown) {
    return give_finding(
        out, (ew_finding){.topic = EW_TOPIC_ANSWER,
                          .headline = "If trends are not parallel.",
                          .text = words(out,
                                        "The effect stays clear of 0 unless the treated would "
                                        "have drifted from their controls, in each period, by over "
                                        "%.*g times the most that they did before adoption.",
                                        breakdown < 99 ? 2 : 4, breakdown)});
}

ew_status tell_trends(const did_report *report, const double *bends, int64_t bend_count) {
    writer *out = report->out;
    const event_study *study = report->study;
    const double level = report->question->level;
    if (count_leads(study) == 0 || !isfinite(study->overall.spread))
        return give_finding(out, (ew_finding){.topic = EW_TOPIC_ANSWER,
                                              .text = "The periods before adoption are too few, or "
                                                      "show too little, to test whether trends "
                                                      "were parallel."});
    const double breakdown = breakdown_multiple(study, study->count, level);
    const trend_test test = test_earlier_trends(study);
    if (test.leads > 0)
        EW_TRY(tell_test(report, test, breakdown));
    EW_TRY(give_line(out, "breakdown", NULL, "The drift that could erase the effect",
                     bare(breakdown)));
    if (breakdown > 0)
        EW_TRY(tell_breakdown(out, breakdown));
    return tell_bounds(report, bends, bend_count);
}

ew_status tell_groups(const did_report *report, const char *column) {
    writer *out = report->out;
    division by;
    points all;
    EW_TRY(divide_rows(out, report->question->rows, column, MOST_NAMED_LEVELS, &by));
    EW_TRY(make_points(out, by.count, &all));
    did_plan plan = *report->plan;
    plan.group_of_row = by.of_row;
    for (plan.group = 0; plan.group < by.count; plan.group++) {
        event_study within;
        EW_TRY(study_events(out->host, &plan, &within));
        const ew_estimate effect = interval_of(within.overall, report->question->level);
        if (!isnan(effect.value))
            EW_TRY(give_line(out, "effect", group_words(out, &by, plan.group), METHOD, effect));
        add_point(&all, 0, by.labels[plan.group],
                  isnan(effect.value) ? "it lacks treated units or controls" : "", effect);
    }
    return give_list(out, GROUPS_SECTION, words(out, "The effect by %s", column),
                     "The treated are compared with controls of their own group, as it was in "
                     "their first period. Each interval is for its own group, with no allowance "
                     "for looking at several.",
                     &all);
}
