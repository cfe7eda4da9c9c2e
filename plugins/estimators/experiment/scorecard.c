#include "scorecard.h"

#include "../claims.h"
#include "../multiplicity.h"

#include <stddef.h>

enum { MOST_TOLD_ARMS = 3 };

#define SECTION "The metrics"

/* One metric in one variant. */
typedef struct {
    const comparison *of;
    int64_t arm;
    const char *name;
    ew_estimate effect, simultaneous, unadjusted, lift;
    double control_mean, mean, adjusted_p, detectable, detectable_lift;
} line;

typedef struct {
    experiment *study;
    const comparison *outcome;
    line *lines;
    int64_t count;
} scorecard;

static bool is_clear(const scorecard *card, const line *one) {
    return one->adjusted_p < 1 - card->study->rule.level;
}

/* A lift says nothing unless the control's mean is clearly above 0. */
static bool has_lift(const line *one) {
    return isfinite(one->lift.low);
}

/* Bonferroni's intervals hold for all lines at once. */
static void fill_line(const scorecard *card, line *one) {
    writer *out = &card->study->out;
    const testing rule = card->study->rule;
    const testing joint = {1 - (1 - rule.level) / (double)card->count, rule.planned};
    const comparison *of = one->of;
    const ew_estimated_mean difference = difference_from_control(of->arms, one->arm);
    one->name = out->schema->treatment_count == 2
                    ? of->measured->name
                    : words(out, "%s, %s", of->measured->name, arm_words(out, one->arm));
    one->effect = test_difference(rule, difference);
    one->simultaneous = test_difference(joint, difference);
    one->simultaneous.p_value = fmin(one->effect.p_value * (double)card->count, 1);
    one->unadjusted = test_difference(rule, difference_from_control(of->plain, one->arm));
    one->lift = lift_of(rule, of, one->arm);
    one->control_mean = of->arms[0].mean;
    one->mean = of->arms[one->arm].mean;
    one->detectable = detectable(joint, difference);
    one->detectable_lift = isnan(one->lift.value) ? NAN : 100 * one->detectable / one->control_mean;
}

static ew_status fill_card(scorecard *card, const comparison *all, int64_t count) {
    const ew_host *host = card->study->out.host;
    const int64_t arms = card->study->units.arm_count;
    card->lines = EW_NEW(host, line, (count * arms));
    double *p_values = EW_NEW(host, double, (count * arms));
    if (!card->lines || !p_values)
        return EW_FAILED;
    for (const comparison *of = all; of < all + count; of++)
        for (int64_t arm = 1; arm < arms; arm++)
            if (can_compare(of, arm))
                card->lines[card->count++] = (line){of, .arm = arm};
    for (int64_t k = 0; k < card->count; k++) {
        fill_line(card, &card->lines[k]);
        p_values[k] = card->lines[k].effect.p_value;
    }
    EW_TRY(adjust_for_many(host, p_values, card->count));
    for (int64_t k = 0; k < card->count; k++)
        card->lines[k].adjusted_p = p_values[k];
    return EW_OK;
}

static ew_estimate bare(double value) {
    return (ew_estimate){.value = value, NAN, NAN, NAN};
}

static ew_estimate mean_of(testing rule, const arm_mean *arm) {
    ew_estimate mean =
        test_difference(rule, (ew_estimated_mean){arm->mean, sqrt(arm->variance + arm->common),
                                                  arm->degrees, .clusters = arm->draws});
    mean.p_value = 0;
    return mean;
}

static ew_status give_estimates(const scorecard *card, const line *one, bool is_void) {
    writer *out = &card->study->out;
    const testing rule = card->study->rule;
    const comparison *of = one->of;
    const bool is_first = one == card->lines || one[-1].of != of, narrowed = of->arms != of->plain;
    const struct {
        const char *quantity, *method;
        int64_t arm;
        ew_estimate estimate;
    } all[] = {
        {"effect", narrowed ? "Narrowed by the covariates" : "Randomised comparison", one->arm,
         one->effect},
        {"lift", "In percent of the control's mean", one->arm, one->lift},
        {"adjusted_p", "Allowing for all the tests (Holm)", one->arm, bare(one->adjusted_p)},
        {"effect_simultaneous", "Holds for all metrics and variants at once", one->arm,
         card->count > 1 ? one->simultaneous : bare(NAN)},
        {"difference_in_means", "Without the covariates", one->arm, one->unadjusted},
        {"detectable_effect", "Would be found four times in five", one->arm, bare(one->detectable)},
        {"detectable_lift", "The same, in percent", one->arm, bare(one->detectable_lift)},
        {"mean", NULL, 0, is_first ? mean_of(rule, of->arms) : bare(NAN)},
        {"mean", NULL, one->arm, mean_of(rule, &of->arms[one->arm])}};
    const char *group = of == card->outcome ? NULL : words(out, "metric=%s", of->measured->name);
    for (int64_t k = 0; k < (is_void ? 2 : EW_COUNT(all)); k++) {
        ew_estimate given = all[k].estimate;
        given.treatment = out->schema->treatment_names[all[k].arm];
        given.group = group;
        given.method = all[k].method;
        if (isfinite(given.value))
            EW_TRY(give_quantity(out, all[k].quantity, given));
    }
    return EW_OK;
}

static const char *percent_words(writer *out, double percent) {
    return words(out, "%s%%", number_words(out, percent));
}

static const char *amount_words(writer *out, const line *one, double amount) {
    return one->of->measured->is_chance ? percent_words(out, 100 * amount)
                                        : number_words(out, amount);
}

static const char *detectable_words(writer *out, const line *one) {
    return has_lift(one) ? words(out, "a lift of %s", percent_words(out, one->detectable_lift))
                         : words(out, "a change of %s", amount_words(out, one, one->detectable));
}

static const char *verdict_words(const scorecard *card, const line *one) {
    writer *out = &card->study->out;
    const char *figures = words(out, "%s against %s, %s%s", amount_words(out, one, one->mean),
                                amount_words(out, one, one->control_mean),
                                card->count > 1 ? "adjusted " : "", p_words(out, one->adjusted_p));
    if (is_clear(card, one))
        return words(out, "%s: %s", one->effect.value > 0 ? "higher" : "lower", figures);
    return one->detectable > 0
               ? words(out, "unclear: %s; could detect %s", figures, detectable_words(out, one))
               : words(out, "unclear: %s", figures);
}

/* One figure of each line, by its offset. NULL without memory. */
static double *figures_at(const scorecard *card, size_t offset) {
    writer *out = &card->study->out;
    double *figures = out->failed ? NULL : EW_NEW(out->host, double, card->count);
    for (int64_t k = 0; figures && k < card->count; k++)
        figures[k] = *(const double *)((const char *)&card->lines[k] + offset);
    out->failed = !figures;
    return figures;
}

#define FIGURES(member) figures_at(card, offsetof(line, member))

static ew_status plot_lifts(const scorecard *card, const char **names) {
    writer *out = &card->study->out;
    const char **details = EW_NEW(out->host, const char *, card->count);
    double *lifts = FIGURES(lift.value), *low = FIGURES(lift.low), *high = FIGURES(lift.high);
    if (!details || !lifts || !low || !high)
        return EW_FAILED;
    for (int64_t k = 0; k < card->count; k++) {
        details[k] = verdict_words(card, &card->lines[k]);
        if (has_lift(&card->lines[k]))
            continue;
        lifts[k] = low[k] = high[k] = NAN;
        details[k] = words(out, "%s; the effect is from %s to %s", details[k],
                           amount_words(out, &card->lines[k], card->lines[k].effect.low),
                           amount_words(out, &card->lines[k], card->lines[k].effect.high));
    }
    const ew_series series[] = {{sizeof(ew_series), .count = card->count, .y = lifts, .low = low,
                                 .high = high, .names = names, .details = details}};
    const char *allowance =
        card->count > 1 ? words(out,
                                "The verdicts and p-values allow for making %ld tests, and each "
                                "interval holds on its own. ",
                                (long)card->count)
                        : "";
    return give_plot(
        out,
        (ew_plot){.kind = EW_PLOT_LIST,
                  .section = SECTION,
                  .title = words(out, "Scorecard against %s", arm_words(out, 0)),
                  .x_label = "metric",
                  .y_label = "lift, %",
                  .caption = words(out, "%sA lift is a change in percent of the control's mean.",
                                   allowance),
                  EW_SERIES(series),
                  .style = EW_PLOT_LEADS});
}

static ew_status tabulate(const scorecard *card, const char **names) {
#define COLUMN(heading, member)                                                                    \
    { sizeof(ew_series), .label = (heading), card->count, .y = FIGURES(member), .names = names }
    const ew_series sizes[] = {COLUMN("control", control_mean), COLUMN("variant", mean),
                               COLUMN("effect", effect.value),
                               COLUMN("unadjusted", unadjusted.value)};
    const ew_series evidence[] = {COLUMN("p", effect.p_value), COLUMN("adjusted p", adjusted_p),
                                  COLUMN("detectable", detectable),
                                  COLUMN("in %", detectable_lift)};
#undef COLUMN
    const writer *out = &card->study->out;
    ew_plot table = {.kind = EW_PLOT_TABLE,
                     .section = SECTION,
                     .title = "Means and effects",
                     .x_label = "metric",
                     .caption = "In each metric's own units.",
                     EW_SERIES(sizes)};
    EW_TRY(give_plot(out, table));
    table.title = "The evidence";
    table.caption = "A detectable effect would be found four times in five.";
    table.series = evidence;
    return give_plot(out, table);
}

/* In the terms of `out`, whose outcome is that of a unit. */
static const char *claim_words(const scorecard *card, writer *out, const line *one) {
    if (!is_clear(card, one))
        return change_words(out, unbounded(one->effect.value));
    const char *change = change_words(out, one->effect);
    return has_lift(one)
               ? words(out, "%s, a lift of %s", change, percent_words(out, one->lift.value))
               : change;
}

static const char *evidence_words(const scorecard *card, writer *out, const line *one) {
    const double level = card->study->rule.level;
    if (is_clear(card, one))
        return interval_words(out, one->effect, level);
    const char *found =
        excludes_zero(one->effect)
            ? words(out, "The estimate is %s, which chance may give among %ld tests.",
                    effect_with_interval(out, one->effect, level), (long)card->count)
            : interval_words(out, one->effect, level);
    return one->detectable > 0 ? words(out, "%s The experiment could have detected %s.", found,
                                       detectable_words(out, one))
                               : found;
}

static ew_status tell_outcome(const scorecard *card, writer *out, int64_t variants) {
    const line *first = card->lines;
    const char *claims = "", *plain = "";
    int64_t clear = 0;
    for (const line *one = first; one < first + variants; one++) {
        const char *joint = one == first ? "" : "; ", *arm = arm_words(out, one->arm);
        claims = words(out, "%s%s%s %s", claims, joint, arm, claim_words(card, out, one));
        plain = words(out, "%s%s%s", plain, joint,
                      effect_with_interval(out, one->unadjusted, card->study->rule.level));
        clear += is_clear(card, one);
    }
    if (variants > MOST_TOLD_ARMS)
        claims = words(out, "%ld of the %ld variants clearly change %s", (long)clear,
                       (long)variants, mean_words(out));
    EW_TRY(give_finding(
        out,
        (ew_finding){.topic = EW_TOPIC_LEAD,
                     .headline = words(out, "Compared with %s, %s.", arm_words(out, 0), claims),
                     .text = variants == 1 ? evidence_words(card, out, first)
                                           : "The scorecard has each interval."}));
    if (card->outcome->arms == card->outcome->plain || variants > MOST_TOLD_ARMS)
        return EW_OK;
    return give_finding(out, (ew_finding){.topic = EW_TOPIC_ANSWER,
                                          .headline = "Without the covariates,",
                                          .text = words(out, "the estimate is %s.", plain)});
}

/* The shared wording speaks of a row's outcome. Summed to a unit, that is no longer a chance. */
static ew_status tell_answer(const scorecard *card) {
    const unit_set *units = &card->study->units;
    writer out = card->study->out;
    ew_schema summed = *out.schema;
    if (units->of_row) {
        summed.outcome_kind = EW_OUTCOME_CONTINUOUS;
        summed.outcome_column = words(&out, "%s per %s", summed.outcome_column, units->column);
    }
    out.schema = &summed;
    int64_t variants = 0;
    while (variants < card->count && card->lines[variants].of == card->outcome)
        variants++;
    return variants > 0 ? tell_outcome(card, &out, variants) : written(&out);
}

ew_status give_scorecard(experiment *study, const comparison *all, int64_t count, bool is_void) {
    scorecard card = {study, .outcome = all};
    EW_TRY(fill_card(&card, all, count));
    const char **names = EW_NEW(study->out.host, const char *, card.count);
    if (!names)
        return EW_FAILED;
    for (int64_t k = 0; k < card.count; k++) {
        EW_TRY(give_estimates(&card, &card.lines[k], is_void));
        names[k] = card.lines[k].name;
    }
    if (is_void || card.count == 0)
        return EW_OK;
    EW_TRY(tell_answer(&card));
    EW_TRY(plot_lifts(&card, names));
    return tabulate(&card, names);
}
