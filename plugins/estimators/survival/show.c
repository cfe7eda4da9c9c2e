#include "show.h"

#include "../aipw/reach.h"
#include "../claims.h"

#define SURVIVAL_SECTION "Survival"

enum { FEW_AT_RISK = 10 };

static const double NOTABLE_SHARE = 0.1;

static ew_status plot_curves(writer *out, const timeline *line, const curve *arms, double level) {
    enum { ROOM = MOST_POINTS + 1 };
    double times[ROOM] = {0}, values[MOST_PLOTTED_ARMS][3][ROOM];
    ew_series series[MOST_PLOTTED_ARMS];
    int64_t count = 0;
    for (; count < out->schema->treatment_count && count < MOST_PLOTTED_ARMS; count++) {
        double *y = values[count][0], *low = values[count][1], *high = values[count][2];
        y[0] = low[0] = high[0] = 100;
        for (int k = 0; k < line->point_count; k++) {
            times[k + 1] = line->points[k];
            y[k + 1] = 100 * arms[count].values[k];
            low[k + 1] = 100 * arms[count].band_low[k];
            high[k + 1] = 100 * arms[count].band_high[k];
        }
        series[count] = (ew_series){
            sizeof *series, EW_MARK_LINE, arm_words(out, count), line->point_count + 1, times, y,
            .low = low,     .high = high};
    }
    return give_plot(
        out, (ew_plot){.section = SURVIVAL_SECTION,
                       .title = "Survival, if all had the same arm",
                       .x_label = line->seen->time_words,
                       .y_label = words(out, "%% without %s", line->seen->event_words),
                       .caption = words(out,
                                        "The effect is the area between two curves. The whiskers "
                                        "form a %g%% band, which holds for a whole curve at once.",
                                        100 * level),
                       .series_count = count,
                       .series = series,
                       .series_stride = sizeof *series});
}

static ew_status list_at_risk(writer *out, const timeline *line) {
    const char *names[MOST_POINTS + 1] = {"0"};
    double times[MOST_POINTS + 1] = {0}, counts[MOST_PLOTTED_ARMS][MOST_POINTS + 1];
    ew_series series[MOST_PLOTTED_ARMS];
    int64_t count = 0, listed = 1;
    for (int k = 0; k < line->point_count; k++)
        if (is_listed(line, k)) {
            times[listed] = line->points[k];
            names[listed++] = words(out, "%g", line->points[k]);
        }
    for (; count < out->schema->treatment_count && count < MOST_PLOTTED_ARMS; count++) {
        for (int64_t k = 0; k < listed; k++)
            counts[count][k] = (double)count_at_risk(line->seen, count, times[k]);
        series[count] = (ew_series){sizeof *series, .label = arm_words(out, count), listed,
                                    .y = counts[count], .names = names};
    }
    return give_plot(out, (ew_plot){.kind = EW_PLOT_TABLE,
                                    .section = SURVIVAL_SECTION,
                                    .title = "Numbers at risk",
                                    .x_label = line->seen->time_words,
                                    .caption = "The rows that were still followed, and had not yet "
                                               "had the event.",
                                    .series_count = count,
                                    .series = series,
                                    .series_stride = sizeof *series});
}

static ew_status tabulate(writer *out, const timeline *line, const curve *arms, double level) {
    enum { TIME, AT_RISK, SURVIVAL, LOW, HIGH, BAND_LOW, BAND_HIGH, NUMBERS };
    static const char *const headings[] = {"time", "at_risk",  "survival", "low",
                                           "high", "band_low", "band_high"};
    const int64_t count = out->schema->treatment_count * line->point_count;
    const char **names = EW_NEW(out->host, const char *, count);
    double *cells = names ? EW_NEW(out->host, double, (NUMBERS * count)) : NULL;
    if (!cells)
        return EW_FAILED;
    for (int64_t i = 0; i < count; i++) {
        const int64_t arm = i / line->point_count;
        const int k = (int)(i % line->point_count);
        const ew_estimate point = survival_at(&arms[arm], k, level);
        const double numbers[] = {[TIME] = line->points[k],
                                  [AT_RISK] =
                                      (double)count_at_risk(line->seen, arm, line->points[k]),
                                  [SURVIVAL] = point.value,
                                  [LOW] = point.low,
                                  [HIGH] = point.high,
                                  [BAND_LOW] = arms[arm].band_low[k],
                                  [BAND_HIGH] = arms[arm].band_high[k]};
        names[i] = out->schema->treatment_names[arm];
        for (int j = 0; j < NUMBERS; j++)
            cells[j * count + i] = numbers[j];
    }
    ew_frame_column columns[1 + NUMBERS] = {{"treatment", .texts = names}};
    for (int j = 0; j < NUMBERS; j++)
        columns[1 + j] = (ew_frame_column){headings[j], .numbers = cells + j * count};
    const ew_frame lines = {sizeof lines, sizeof *columns, count, EW_COUNT(columns), columns};
    return out->output->table(out->output, "curves", &lines);
}

ew_status show_curves(writer *out, const timeline *line, const curve *arms, double level) {
    EW_TRY(plot_curves(out, line, arms, level));
    EW_TRY(list_at_risk(out, line));
    return tabulate(out, line, arms, level);
}

/* As the lead, it brings the curves to the top. With more arms, the report states each itself. */
static ew_status state_effect(writer *out, ew_estimate effect, double level) {
    const char *cause = cause_words(out, 1);
    const char *headline = words(out, "On average, %s %s.", cause, change_words(out, effect));
    return give_finding(out, (ew_finding){.topic = EW_TOPIC_LEAD,
                                          .headline = headline,
                                          .text = interval_words(out, effect, level)});
}

static ew_status state_risks(writer *out, const followup *seen, const comparison *arms,
                             double level) {
    for (int64_t arm = 1; arm < out->schema->treatment_count && arm <= MOST_PLOTTED_ARMS; arm++) {
        ew_estimate points = arms[arm].risk_difference;
        points.value *= 100, points.low *= 100, points.high *= 100;
        const char *text =
            words(out, "By %g, %s changes the risk of the event, in percentage points, by %s.",
                  seen->horizon, arm_words(out, arm), effect_with_interval(out, points, level));
        if (isfinite(arms[arm].hazard_ratio.high))
            text = words(out, "%s Its marginal hazard ratio is %s.", text,
                         effect_with_interval(out, arms[arm].hazard_ratio, level));
        EW_TRY(give_finding(out, (ew_finding){.section = SURVIVAL_SECTION, .text = text}));
    }
    return give_finding(
        out,
        (ew_finding){.section = SURVIVAL_SECTION,
                     .text = "A hazard ratio is an average up to the horizon, and hides hazards "
                             "that cross. It is not the answer, since those still at risk in "
                             "two arms cease to be alike."});
}

static ew_status state_reach(writer *out, const walk *along) {
    const followup *seen = along->line->seen;
    const double share = share_unfollowed(along);
    if (share < NOTABLE_SHARE)
        return EW_OK;
    for (int64_t arm = 0; arm < out->schema->treatment_count; arm++) {
        const int64_t left = count_at_risk(seen, arm, seen->horizon);
        if (left < FEW_AT_RISK)
            ew_log(out->host, EW_LOG_WARNING,
                   "fewer than %d rows of the arm '%s' were followed to the horizon of %g, so the "
                   "end of its curve is rough; set an earlier `horizon`",
                   FEW_AT_RISK, arm_words(out, arm), seen->horizon);
    }
    return give_finding(
        out, (ew_finding){.topic = EW_TOPIC_ANSWER,
                          .headline = words(out, "For %s of the rows,", share_words(out, share)),
                          .text = "almost nobody like them was followed to the horizon, so their "
                                  "later risk is inferred from the others'. An earlier `horizon` "
                                  "would assume less."});
}

ew_status state_answer(writer *out, scope whole, const walk *along, const comparison *arms,
                       bool chose_horizon) {
    const followup *seen = along->line->seen;
    const population *people = whole.by->people;
    const char *whom = target_words(out, whole.by->target);
    if (out->schema->treatment_count == 2)
        EW_TRY(state_effect(out, arms[1].effect, whole.level));
    EW_TRY(give_finding(
        out, (ew_finding){.topic = EW_TOPIC_ANSWER,
                          .headline = words(out, "The horizon is %g.", seen->horizon),
                          .text = words(
                              out,
                              "The effect is on the time until the event (%s), counted "
                              "up to then: the restricted mean survival time.%s",
                              seen->event_words,
                              chose_horizon
                                  ? ""
                                  : " Every arm was followed that far; `horizon` sets another.")}));
    if (whole.by->target != TARGET_ALL)
        EW_TRY(give_finding(out,
                            (ew_finding){.topic = EW_TOPIC_ANSWER,
                                         .headline = words(out, "This is the effect on %s,", whom),
                                         .text = "which may differ from that on all rows."}));
    EW_TRY(state_reach(out, along));
    EW_TRY(give_finding(
        out, (ew_finding){
                 .topic = EW_TOPIC_ANSWER,
                 .text = words(out,
                               "This is the doubly robust estimate over %s. It adjusts for "
                               "the covariates%s, and for censoring that depends on them "
                               "and on the arm.%s",
                               whom, people->known ? ", with the known propensities" : "",
                               people->rows.weights ? " Each row counts by its weight." : "")}));
    EW_TRY(tell_of_clusters(out, &people->sample));
    return state_risks(out, seen, arms, whole.level);
}

ew_status state_assumptions(writer *out, const followup *seen, const population *people) {
    const char *const assumptions[][2] = {
        {"No hidden confounders.",
         words(out,
               "Whatever drives both '%s' and the event is among the covariates. Randomising the "
               "treatment guarantees this. Otherwise the data cannot test it, and the intervals do "
               "not allow for it.",
               out->schema->treatment_column)},
        {"Censoring says nothing more.",
         words(
             out,
             "Within an arm, and among rows with the same covariates, those whose follow-up ended "
             "were as likely to go on to '%s' as those who stayed. An event that rules this one "
             "out, such as death from another cause, is no such ending.",
             seen->event_words)},
        {"The arm was settled at time 0,",
         "as was each covariate, and every row was followed from then. If the treated had to "
         "survive until they were treated, the treatment gets the credit for that time."},
        {"Overlap.", "Every kind of person had some chance of each treatment."},
        {"Rows are independent.", "One person's treatment does not change another's outcome."}};
    for (int64_t k = 0; k < EW_COUNT(assumptions) - (people->sample.clusters != NULL); k++)
        EW_TRY(give_finding(out, (ew_finding){.topic = EW_TOPIC_ASSUMPTION,
                                              .headline = assumptions[k][0],
                                              .text = assumptions[k][1]}));
    return EW_OK;
}
