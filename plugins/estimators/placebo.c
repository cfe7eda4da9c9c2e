/* A placebo check, or negative control (Lipsitch, Tchetgen Tchetgen and Cohen 2010): the study's
 * own analysis, of an outcome that the treatment cannot affect. Any "effect" on it is bias. */
#include "claims.h"
#include "effect.h"
#include "restated.h"

enum { FEWEST_ROWS = 10 };

static ew_status validate(const ew_host *host, const void *settings, const ew_data *data) {
    (void)settings;
    int64_t known = 0;
    for (int64_t i = 0; i < data->train->rows->count; i++)
        known += !isnan(data->train->placebo[i]);
    return known >= FEWEST_ROWS
               ? EW_OK
               : EW_REFUSE(host, "only %ld rows have the placebo '%s'; name a fuller column",
                           (long)known, data->placebo_column);
}

/* Several arms share the one chance of a false alarm. */
static bool is_beyond_chance(ew_estimate effect, double level, int64_t tests) {
    const double reach = effect.value > 0 ? effect.value - effect.low : effect.high - effect.value;
    return fabs(effect.value) * critical_value(level, INFINITY) >
           reach * critical_value(1 - (1 - level) / tests, INFINITY);
}

static ew_status tell_verdict(writer *out, const char *failure, const char *success) {
    if (!*failure)
        return give_finding(
            out, (ew_finding){.topic = EW_TOPIC_ANSWER,
                              .headline = "The placebo check finds nothing.",
                              .text = words(out,
                                            "%s That is no proof: it misses a bias that is within "
                                            "the interval, or that leaves '%s' alone.",
                                            success, out->schema->outcome_column)});
    const char *text = words(out,
                             "%s Since that cannot be a real effect, the groups compared differ in "
                             "ways that the covariates miss, and the answer may be biased too. "
                             "Look for the confounder",
                             failure);
    EW_TRY(give_finding(out, (ew_finding){.topic = EW_TOPIC_ANSWER,
                                          .headline = "The placebo check fails.",
                                          .text = words(out, "%s.", text)}));
    ew_log(out->host, EW_LOG_WARNING, "the placebo check fails. %s", text);
    return EW_OK;
}

/* With an instrument, the answer rests on that being as good as random, so that is what is checked.
 */
static ew_status estimate(const ew_host *host, const void *settings, const ew_question *asked,
                          const ew_output *output) {
    (void)settings;
    const bool by_instrument = asked->data->train->instrument;
    const ew_question *question;
    EW_TRY(restate(host, asked,
                   (restatement){.by_instrument = by_instrument, .outcome = PLACEBO_AS_OUTCOME},
                   &question));
    writer out = {host, question->rows->schema, .output = output};
    const int64_t count = effect_count(out.schema);
    if (question->rows->count < asked->rows->count)
        ew_log(host, EW_LOG_NOTE, "the placebo check uses the %ld rows that have '%s'",
               (long)question->rows->count, out.schema->outcome_column);
    effect_scores *effects = EW_NEW(host, effect_scores, count);
    if (!effects)
        return EW_FAILED;
    EW_TRY(score_effects(host, question, TARGET_ALL, effects));
    const char *failure = "", *success = "";
    for (int64_t arm = 1; arm <= count; arm++) {
        if (!effects[arm - 1].scores)
            return EW_OK;
        ew_estimate effect = effects[arm - 1].estimate;
        effect.treatment = by_instrument ? NULL : effect_name(out.schema, arm);
        effect.method = words(&out, "On %s, where it should be 0", out.schema->outcome_column);
        EW_TRY(give_quantity(&out, "placebo_effect", effect));
        const char *sentence =
            words(&out, "By the same analysis, %s %s. %s",
                  by_instrument ? words(&out, "the instrument %s", out.schema->treatment_column)
                                : cause_words(&out, arm),
                  change_words(&out, effect), interval_words(&out, effect, question->level));
        if (is_beyond_chance(effect, question->level, count))
            failure = sentence;
        success = count == 1 ? sentence
                             : words(&out, "No arm moves '%s' by more than chance would.",
                                     out.schema->outcome_column);
    }
    return tell_verdict(&out, failure, success);
}

static const ew_estimator vtable = {.size = sizeof vtable,
                                    .traits = EW_ESTIMATOR_NEEDS_HELPERS |
                                              EW_ESTIMATOR_NEEDS_PLACEBO | EW_ESTIMATOR_DOSES |
                                              SAMPLING_TRAITS,
                                    .estimate = estimate,
                                    .validate = validate};

EW_PLUGIN(.kind = EW_KIND_ESTIMATOR, .name = "placebo",
          .summary = "The treatment's \"effect\" on an outcome that it cannot affect",
          .vtable = &vtable)
