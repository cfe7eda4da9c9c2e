#include "checks.h"

#include "../claims.h"
#include "../effect.h"

#include <math.h>

static const double FALSE_ALARMS = 0.01;

double alarm_level(const ew_schema *schema) {
    return 1 - FALSE_ALARMS / effect_count(schema);
}

static ew_status tell(const averages *given, int64_t arm, second_opinion opinion) {
    writer *out = given->out;
    const bool of_dose = given->question->data->train->dose;
    const char *text = words(
        out,
        "Comparing only %s gives %s of %s. The average's interval is stretched to hold that one%s",
        opinion.comparison,
        of_dose ? "a slope" : words(out, "'%.200s' an effect", arm_words(out, arm)),
        effect_with_interval(out, opinion.estimate, given->question->level),
        opinion.alarm ? ", and the other estimates may be biased too." : ".");
    if (opinion.alarm)
        ew_log(out->host, EW_LOG_WARNING, "%s: %s %s",
               of_dose ? "The dose's slope" : "AIPW's average", opinion.alarm, text);
    return give_finding(
        out, (ew_finding){.topic = EW_TOPIC_ANSWER, .headline = opinion.alarm, .text = text});
}

ew_status stretch(const averages *given, int64_t arm, second_opinion opinion) {
    const writer *out = given->out;
    const bool bounded =
        out->schema->outcome_kind == EW_OUTCOME_BINARY && !given->question->data->train->dose;
    ew_estimate *other = &opinion.estimate, *effect = &given->effects[arm - 1];
    other->treatment = effect_name(out->schema, arm);
    other->low = bounded ? fmax(other->low, -1) : other->low;
    other->high = bounded ? fmin(other->high, 1) : other->high;
    if (!isnan(effect->low)) {
        effect->low = fmin(effect->low, other->low);
        effect->high = fmax(effect->high, other->high);
    }
    EW_TRY(give_quantity(out, opinion.quantity, *other));
    return opinion.alarm || arm <= MOST_PLOTTED_ARMS ? tell(given, arm, opinion) : EW_OK;
}

/* Hausman's (1978) test. A gap of under a standard error is no cause for alarm. It spoils the
 * scores from within. */
static bool disagree(const effect_scores *usual, const effect_scores *within) {
    for (int64_t row = 0; row < usual->rows.count; row++)
        within->scores[row] -= usual->scores[row];
    const measured gap = weighted_mean(&usual->sample, within->scores);
    const double level = alarm_level(usual->rows.schema);
    return fabs(gap.value) > usual->estimate.standard_error &&
           fabs(gap.value) > critical_value(level, gap.degrees) * gap.standard_error;
}

ew_status stretch_if_groups_disagree(const averages *given, grouping groups,
                                     second_opinion opinion) {
    const ew_host *host = given->out->host;
    const int64_t count = effect_count(given->out->schema);
    const effect_scores *usual = given->usual;
    const char *group = opinion.estimate.group;
    effect_scores *within = EW_NEW(host, effect_scores, count);
    EW_TRY(within ? score_within(host, given->question, target_of(given), groups, within)
                  : EW_FAILED);
    for (int64_t k = 0; k < count; k++) {
        if (!usual[k].scores || !within[k].scores || !disagree(&usual[k], &within[k]))
            continue;
        opinion.estimate = within[k].estimate;
        opinion.estimate.group = group;
        EW_TRY(stretch(given, k + 1, opinion));
    }
    return EW_OK;
}
