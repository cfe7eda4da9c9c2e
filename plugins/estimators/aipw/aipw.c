/* Augmented inverse propensity weighting (Robins, Rotnitzky and Zhao 1994): each arm's mean outcome
 * in a target population, and the comparisons between arms that a paper prints. */
#include "../adjustment.h"
#include "../claims.h"
#include "../groups.h"
#include "../instrument.h"
#include "account.h"
#include "by.h"
#include "evidence.h"
#include "reach.h"
#include "sets.h"

#include <math.h>

enum { POPULATION, SAMPLE };

typedef struct {
    int32_t target, inference;
    ew_texts by;
    double trim;
    ew_keyed_texts sets;
} settings;

static const ew_option options[] = {
    {"target", EW_CHOICE(settings, target), .fallback = "all", .choices = TARGET_NAMES,
     .help = "Whom to average over; overlap is those who could have had any arm"},
    {"inference", EW_CHOICE(settings, inference), .fallback = "population",
     .choices = "population|sample",
     .help = "Whether intervals are for people like the study's, or for these very rows"},
    {"by", EW_TEXTS(settings, by), .help = "Covariates whose subgroups each get an effect"},
    {"trim", EW_REAL(settings, trim), .fallback = "0", .low = 0, .high = 0.49,
     .help = "Leaves out the rows whose propensity for any arm is below this"},
    {"adjustment_sets", EW_KEYED(settings, sets),
     .help = "Named sets of covariates, as in {few: [age, sex]}; each also gets an effect"},
};

/* An estimate without a value does not apply, and is left out. */
static ew_status give(const writer *out, const char *quantity, const char *treatment,
                      const char *method, ew_estimate given) {
    given.treatment = treatment;
    given.method = method;
    return isnan(given.value) ? written(out) : give_quantity(out, quantity, given);
}

static ew_status estimate_means(const ew_host *host, scope whole, arm_mean **means) {
    const int64_t arms = whole.by->people->rows.schema->treatment_count;
    *means = EW_NEW(host, arm_mean, arms);
    for (int64_t arm = 0; *means && arm < arms; arm++)
        EW_TRY(estimate_mean(host, whole, arm, *means + arm));
    return *means ? EW_OK : EW_FAILED;
}

static bool has_negative_outcome(const ew_rows *rows) {
    for (int64_t i = 0; i < rows->count; i++)
        if (rows->outcomes[i] < 0)
            return true;
    return false;
}

static ew_status give_comparisons(writer *out, scope whole, const arm_mean *means,
                                  const arm_mean *plain, scope unadjusted) {
    const int64_t arms = out->schema->treatment_count;
    const char *const *names = out->schema->treatment_names;
    const char *method =
        whole.by->target == TARGET_ALL
            ? "Doubly robust (AIPW)"
            : words(out, "Doubly robust (AIPW), on %s", target_words(out, whole.by->target));
    for (int64_t arm = 1; arm < arms; arm++) {
        EW_TRY(give(out, "effect", names[arm], method,
                    tested_difference_of(whole, means + arm, means)));
        EW_TRY(give(out, "difference_in_means", names[arm], "Difference in means (not adjusted)",
                    tested_difference_of(unadjusted, plain + arm, plain)));
    }
    for (int64_t arm = 0; arm < arms; arm++)
        EW_TRY(give(out, "mean", names[arm], method, mean_estimate(means + arm)));
    const bool has_ratio = means->low > 0 || !has_negative_outcome(&whole.by->people->rows);
    for (int64_t arm = 1; arm < arms; arm++) {
        if (has_ratio)
            EW_TRY(give(out, "ratio", names[arm], method, ratio_of(whole, means + arm, means)));
        if (out->schema->outcome_kind == EW_OUTCOME_BINARY)
            EW_TRY(give(out, "odds_ratio", names[arm], method,
                        odds_ratio_of(whole, means + arm, means)));
    }
    return give_contrasts(out, whole, means, method);
}

static ew_status state_adjustment(writer *out, scope whole, const arm_mean *means,
                                  const arm_mean *plain, scope unadjusted) {
    const int64_t arms = out->schema->treatment_count;
    adjustment *effects = EW_NEW(out->host, adjustment, arms - 1);
    EW_TRY(effects ? decompose_effects(out->host, whole.by, unadjusted.by, effects) : EW_FAILED);
    for (int64_t arm = 1; arm < arms; arm++) {
        effects[arm - 1].adjusted = difference_of(whole, means + arm, means);
        effects[arm - 1].unadjusted = difference_of(unadjusted, plain + arm, plain);
    }
    return tell_adjustments(out, out->schema, effects);
}

static ew_status state_method(writer *out, const weighting *by, bool trimmed) {
    const population *people = by->people;
    const long missing = (long)(people->rows.count - people->observed_count);
    const char *whom = target_words(out, by->target);
    if (by->target != TARGET_ALL)
        EW_TRY(give_finding(out,
                            (ew_finding){.topic = EW_TOPIC_ANSWER,
                                         .headline = words(out, "This is the effect on %s,", whom),
                                         .text = "which may differ from that on all rows."}));
    if (people->conditional)
        EW_TRY(give_finding(
            out, (ew_finding){.topic = EW_TOPIC_ANSWER,
                              .headline = "The interval is for the study's own rows.",
                              .text = "The effect on other people like them is less certain."}));
    const char *text = words(
        out, "This is the doubly robust (AIPW) estimate over %s. It adjusts for the covariates%s.",
        trimmed ? words(out, "%s that were kept", whom) : whom,
        people->known ? ", with the known propensities" : "");
    if (people->rows.weights)
        text = words(out, "%s Each row counts by its weight.", text);
    if (missing > 0)
        ew_log(out->host, EW_LOG_NOTE,
               "AIPW's averages include the %ld row%s without an outcome, by weighting", missing,
               missing == 1 ? "" : "s");
    text = words(out, "%s%s", text, unobserved_words(out, missing));
    EW_TRY(give_finding(out, (ew_finding){.topic = EW_TOPIC_ANSWER, .text = text}));
    EW_TRY(tell_of_clusters(out, &people->sample));
    return assume_missing_at_random(out, missing,
                                    "Within an arm, and among rows with the same covariates");
}

static ew_status estimate(const ew_host *host, const void *given, const ew_question *question,
                          const ew_output *output) {
    const settings *chosen = given;
    writer out = {host, question->rows->schema, .output = output};
    population people;
    EW_TRY(gather_population(host, question, &people));
    if (people.helpers.fold_count == 0)
        return EW_OK;
    people.conditional = chosen->inference == SAMPLE;
    trimming cut;
    EW_TRY(trim_population(&out, chosen->trim, &people, &cut));
    weighting adjusted, plain;
    EW_TRY(weigh_for_target(host, &people, chosen->target, &adjusted));
    EW_TRY(weigh_plainly(host, &people, &plain));
    if (instrument_of(question->data->train)) {
        bool poor;
        EW_TRY(is_overlap_poor(&out, &adjusted, &poor));
        if (poor) {
            ew_log(host, EW_LOG_NOTE,
                   "the arms overlap too poorly for AIPW, which the instrument does not need");
            return EW_OK;
        }
    }
    const scope whole = {&adjusted, .level = question->level};
    const scope unadjusted = {&plain, .level = question->level};
    arm_mean *means, *plain_means;
    EW_TRY(estimate_means(host, whole, &means));
    EW_TRY(estimate_means(host, unadjusted, &plain_means));

    EW_TRY(give_comparisons(&out, whole, means, plain_means, unadjusted));
    bool poor_overlap;
    EW_TRY(check_reach(&out, whole, "aipw", question->suspects_leak, &poor_overlap));
    EW_TRY(state_trimming(&out, &cut, &people));
    EW_TRY(state_method(&out, &adjusted, cut.kept));
    EW_TRY(account_for_aipw(&out, whole, &cut, chosen->by));
    EW_TRY(state_adjustment(&out, whole, means, plain_means, unadjusted));
    EW_TRY(give_subgroups(&out, whole, chosen->by, poor_overlap));
    EW_TRY(compare_sets(&out, question, whole, &cut, chosen->sets, means));
    EW_TRY(describe_arms(&out, &adjusted, means, plain_means));
    EW_TRY(give_balance(&out, &adjusted));
    return give_scores(&out, &adjusted);
}

static ew_status validate(const ew_host *host, const void *given, const ew_data *data) {
    const settings *chosen = given;
    const ew_schema *schema = data->train->rows->schema;
    EW_TRY(validate_sets(host, schema, chosen->sets));
    return validate_columns(host, schema, "by", chosen->by);
}

static const ew_estimator vtable = {.size = sizeof vtable,
                                    .traits = EW_ESTIMATOR_NEEDS_HELPERS | EW_SAMPLING_TRAITS,
                                    .estimate = estimate,
                                    .validate = validate};

EW_PLUGIN(.kind = EW_KIND_ESTIMATOR, .name = "aipw",
          .summary = "Each arm's average effect, by cross-fitted doubly robust scores",
          .vtable = &vtable, EW_OPTIONS(settings, options))
