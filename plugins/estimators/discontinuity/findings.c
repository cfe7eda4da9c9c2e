/* The answer in words: whose effect it is, what speaks against it, and what it assumes. */
#include "../ratio.h"
#include "analysis.h"

#include <elsewise/speech.h>

enum { FEW_SCORES = 10, COVARIATES_NAMED = 4 };

static const double DOUBTFUL_P = 0.01, GRAVE_P = 0.001;

/* `text` lacks its last full stop. The page puts a warning at its top, and a blocking one only
 * there.
 */
static ew_status warn(writer *out, uint32_t gravity, const char *headline, const char *text) {
    EW_TRY(give_finding(out, (ew_finding){.topic = gravity ? EW_TOPIC_ANSWER : EW_TOPIC_SECTION,
                                          .section = CHECKS_SECTION,
                                          .headline = headline,
                                          .text = words(out, "%s.", text),
                                          .gravity = gravity}));
    ew_log(out->host, EW_LOG_WARNING, "%s", text);
    return EW_OK;
}

static ew_status tell(writer *out, const char *section, const char *headline, const char *text) {
    return give_finding(out, (ew_finding){.section = section, .headline = headline, .text = text});
}

static ew_status tell_answer(writer *out, const analysis *work) {
    const assignment *rule = &work->rule;
    const char *name = rule->running->name;
    const int treated = rule->given.treatment[rule->rows.cut] > 0 ? ABOVE : BELOW;
    const char *cause = names_treatment(out->schema)
                            ? cause_words(out, 1)
                            : words(out, "being %s", side_words(out, rule, treated));
    EW_TRY(give_finding(
        out, (ew_finding){.topic = EW_TOPIC_LEAD,
                          .headline = words(out, "Where %s is near %.40s, %s %s.", name,
                                            rule->asked->cutoff, cause,
                                            change_words(out, work->found.effect)),
                          .text = interval_words(out, work->found.effect, work->across.level)}));
    if (!isfinite(work->found.effect.low))
        return EW_OK;
    const double moved = fabs(work->found.first_stage.value);
    const char *whom =
        work->sharp ? "It"
        : rule->data->train->dose
            ? words(out,
                    "Each counts by how far the cutoff moves their %s, which is %s on average. It",
                    out->schema->treatment_column, number_words(out, moved))
            : words(out,
                    "Among them, it is for the %s whose treatment the cutoff decides (the "
                    "compliers). It",
                    share_words(out, fmin(moved, 0.99)));
    return give_finding(out, (ew_finding){.topic = EW_TOPIC_ANSWER,
                                          .headline = "This is the effect on those at the cutoff.",
                                          .text = words(out, "%s may not hold for others.", whom)});
}

/* What leaves no estimate to speak of. */
static ew_status tell_obstacles(writer *out, const analysis *work) {
    const assignment *rule = &work->rule;
    const char *name = rule->running->name, *treatment = out->schema->treatment_column;
    if (names_treatment(out->schema) && misplaces_ties(rule))
        return warn(
            out, EW_FINDING_GRAVE, "The rows at the cutoff are on the wrong side.",
            words(out,
                  "The rows whose '%.200s' is exactly %.40s are treated as those %s are, "
                  "but were counted with the others. If the rule puts them there, set "
                  "`%s`",
                  name, rule->asked->cutoff, side_words(out, rule, !rule->side_at_cutoff),
                  ew_as_typed(out->host,
                              words(out, "treated_side: %s",
                                    (work->found.first_stage.value > 0
                                         ? (const char *[]){"at_or_above", "above"}
                                         : (const char *[]){
                                               "below", "at_or_below"})[rule->side_at_cutoff]))));
    if (isnan(work->found.reduced_form.standard_error))
        return warn(out, EW_FINDING_GRAVE, "Too little near the cutoff.",
                    "One side has too few clusters or different scores near the cutoff to measure "
                    "the noise. Widen the `bandwidth`, or add rows");
    if (!varies(rule->given.outcome, work->across.near))
        return warn(out, EW_FINDING_GRAVE, "The outcome does not vary.",
                    words(out,
                          "Every row near the cutoff has the same '%.200s', so the data cannot "
                          "show an effect. Widen the `bandwidth`, or add rows",
                          out->schema->outcome_column));
    if (!isfinite(work->found.effect.low))
        return warn(out, EW_FINDING_GRAVE, "Weak jump in take-up.",
                    words(out,
                          "The cutoff is too weak an instrument: '%.200s' has no clear jump where "
                          "'%.200s' is %.40s (first-stage F = %s), so the data rule out no range "
                          "of effects, and the interval is unbounded. Check the `cutoff`, or find "
                          "more rows near it",
                          treatment, name, rule->asked->cutoff, number_words(out, work->found.f)));
    if (work->sharp || work->found.f >= EW_STRONG_F)
        return EW_OK;
    return give_finding(
        out, (ew_finding){.topic = EW_TOPIC_ANSWER,
                          .headline = "The jump in take-up is weak.",
                          .text = words(out,
                                        "Its first-stage F is %s, so trust the interval, which "
                                        "allows for that, and not the estimate.",
                                        number_words(out, work->found.f))});
}

static ew_status tell_of_take_up(writer *out, const analysis *work) {
    const ew_estimate jump = work->found.first_stage;
    const bool dosed = work->rule.data->train->dose;
    if (work->sharp || !excludes_zero(jump))
        return EW_OK;
    return tell(out, TAKE_UP_SECTION, NULL,
                words(out,
                      "The cutoff does not decide everyone's treatment (a fuzzy design). Just %s, "
                      "%s is higher by %s%s than on the other side (first-stage F = %s). The "
                      "effect is the outcome's jump divided by that.",
                      side_words(out, &work->rule, jump.value > 0 ? ABOVE : BELOW),
                      dosed ? out->schema->treatment_column
                            : words(out, "the share with %s", arm_words(out, 1)),
                      number_words(out, (dosed ? 1 : 100) * fabs(jump.value)),
                      dosed ? "" : " percentage points", number_words(out, work->found.f)));
}

static ew_status tell_of_bandwidth(writer *out, const analysis *work) {
    const assignment *rule = &work->rule;
    const span below = work->across.lines[BELOW].near, above = work->across.lines[ABOVE].near;
    EW_TRY(
        tell(out, BANDWIDTH_SECTION, NULL,
             words(out,
                   "A line is fitted on each side, to the rows within %s%s of the cutoff: %ld "
                   "%s, and %ld %s. Nearer rows count for more. That bandwidth %s. The estimate "
                   "is then corrected for curvature, and the interval allows for the correction.",
                   number_words(out, work->across.widths.main),
                   rule->running->kind == EW_VALUES_DATES ? " days" : "", (long)size_of(below),
                   side_words(out, rule, BELOW), (long)size_of(above), side_words(out, rule, ABOVE),
                   rule->asked->bandwidth > 0 ? "is the one that you set"
                                              : "was chosen for the least squared error")));
    const int64_t scores[] = {count_scores(&rule->rows, below), count_scores(&rule->rows, above)};
    if (scores[BELOW] >= FEW_SCORES && scores[ABOVE] >= FEW_SCORES)
        return EW_OK;
    return give_finding(
        out,
        (ew_finding){.topic = EW_TOPIC_ASSUMPTION,
                     .headline = "The trend holds between the scores.",
                     .text = words(out,
                                   "Within the bandwidth, '%s' has only %ld different values "
                                   "below the cutoff and %ld above. The interval takes the "
                                   "outcome to follow a quadratic across them, and on to the "
                                   "cutoff.",
                                   rule->running->name, (long)scores[BELOW], (long)scores[ABOVE])});
}

static ew_status tell_of_sorting(writer *out, const analysis *work) {
    const double p_value = work->density.p_value;
    const char *name = work->rule.running->name;
    if (isnan(p_value))
        return tell(out, CHECKS_SECTION, "Sorting was not tested.",
                    words(out, "'%s' has too few different values.", name));
    if (p_value >= DOUBTFUL_P)
        return tell(out, CHECKS_SECTION, "No clear sign of sorting.",
                    words(out,
                          "People who can choose their side crowd just beyond the cutoff. Here the "
                          "density of '%s' has no clear jump (%s).",
                          name, p_words(out, p_value)));
    return warn(out, p_value < GRAVE_P ? EW_FINDING_GRAVE : EW_FINDING_PLAIN,
                "The scores crowd on one side of the cutoff.",
                words(out,
                      "More rows have '%.200s' just %s than just on the other side (%s). If people "
                      "chose their side, or their scores were rounded to it, the two sides are not "
                      "alike. Use a score from before any retake, appeal or rounding",
                      name, side_words(out, &work->rule, work->density.crowded_side),
                      p_words(out, p_value)));
}

/* Of those that jump, or else of those that adjust. NULL if there are none. */
static const char *covariate_words(writer *out, const balance *covariates, bool jumping) {
    const char *list = "";
    int count = 0;
    for (const covariate *one = covariates->items; one < covariates->items + covariates->count;
         one++) {
        const char *name = words(out, "'%.100s'", ew_feature_at(out->schema, one->feature)->column);
        if (!(jumping ? one->jumps : one->adjusts) || strstr(list, name))
            continue;
        if (count++ == COVARIATES_NAMED)
            return words(out, "%s and others", list);
        list = words(out, "%s%s%s", list, *list ? ", " : "", name);
    }
    return count > 0 ? list : NULL;
}

static ew_status tell_of_balance(writer *out, const analysis *work) {
    const balance *covariates = &work->covariates;
    const char *jumping = covariate_words(out, covariates, true);
    if (covariates->count == 0)
        return EW_OK;
    if (!jumping)
        return tell(out, CHECKS_SECTION, "The covariates are balanced.",
                    "None has a clear jump at the cutoff, given how many were tested.");
    return warn(out, EW_FINDING_PLAIN, "A covariate jumps at the cutoff.",
                words(out,
                      "There is a jump at the cutoff in %s (%s), which the estimate does not "
                      "adjust for. If that was settled before the treatment, the two sides are not "
                      "alike, and the answer is in doubt. If it came after, list it under "
                      "`exclude`%s",
                      jumping, p_words(out, covariates->p_value),
                      names_treatment(out->schema)
                          ? ""
                          : "; if it shows who was treated, name it as the `treatment`"));
}

static ew_status tell_of_adjustment(writer *out, const analysis *work) {
    const char *adjusting = covariate_words(out, &work->covariates, false);
    if (work->by_covariates.made)
        return tell(
            out, CHECKS_SECTION, NULL,
            words(out, "The estimate adjusts for %s, only to narrow the interval.", adjusting));
    if (adjusting)
        return warn(out, EW_FINDING_PLAIN, NULL,
                    words(out,
                          "The rows near the cutoff are too few to adjust for %ld covariates and "
                          "levels, so the estimate uses none. List fewer under `covariates`",
                          (long)work->covariates.adjusting));
    if (work->covariates.count == 0 || work->rule.data->listed_covariates.count > 0)
        return EW_OK;
    return tell(out, CHECKS_SECTION, NULL,
                "The estimate needs no covariates, and uses none. To narrow the interval, name as "
                "covariates those that were settled before the treatment.");
}

static ew_status tell_of_attrition(writer *out, const analysis *work) {
    const ew_estimate jump = work->attrition;
    if (!(jump.p_value > 0 && jump.p_value < DOUBTFUL_P))
        return EW_OK;
    return warn(out, jump.p_value < GRAVE_P ? EW_FINDING_GRAVE : EW_FINDING_PLAIN,
                "More outcomes are missing on one side.",
                words(out,
                      "Just %s, the share of rows that lack '%.200s' is higher by %s percentage "
                      "points (%s), so those that have it may not be alike on the two sides. Find "
                      "the missing outcomes, or study one that every row has",
                      side_words(out, &work->rule, jump.value > 0 ? ABOVE : BELOW),
                      out->schema->outcome_column, number_words(out, 100 * fabs(jump.value)),
                      p_words(out, jump.p_value)));
}

static ew_status tell_assumptions(writer *out, const analysis *work) {
    const char *name = work->rule.running->name, *outcome = out->schema->outcome_column;
    const char *const assumed[][2] = {
        {"Nothing else changes at the cutoff.",
         words(out,
               "But for the treatment, the mean of '%s' would pass smoothly through it "
               "(continuity). Another rule with the same cutoff would be taken for this one, and "
               "the data cannot test that. Hidden confounders do no harm.",
               outcome)},
        {"People do not choose their side.",
         words(out, "Nobody could set '%s' so finely as to land just beyond the cutoff.", name)},
        {"Rows are independent.",
         work->rule.rows.clusters
             ? "Here that is asked only of rows in different clusters, on which the interval rests."
             : "One person's treatment does not change another's outcome."},
        {"Nobody defies the cutoff.",
         "It moves the treatment the same way for all whom it moves (monotonicity)."}};
    for (int64_t k = 0; k < EW_COUNT(assumed) - work->sharp; k++)
        EW_TRY(give_finding(out, (ew_finding){.topic = EW_TOPIC_ASSUMPTION,
                                              .headline = assumed[k][0],
                                              .text = assumed[k][1]}));
    return EW_OK;
}

ew_status give_findings(writer *out, const analysis *work) {
    EW_TRY(tell_answer(out, work));
    EW_TRY(tell_obstacles(out, work));
    EW_TRY(tell_of_take_up(out, work));
    EW_TRY(tell_of_sorting(out, work));
    EW_TRY(tell_of_attrition(out, work));
    EW_TRY(tell_of_balance(out, work));
    EW_TRY(tell_of_adjustment(out, work));
    EW_TRY(tell_assumptions(out, work));
    return tell_of_bandwidth(out, work);
}
