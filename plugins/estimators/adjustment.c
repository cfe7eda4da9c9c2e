#include "adjustment.h"

#include "claims.h"
#include "ranked.h"

enum { MOST_LISTED = 5, MOST_NAMED = 3, MOST_TOLD_ARMS = 3 };

/* Shares of the gap, below which a column is not listed, or not named in the sentence. */
static const double LISTED_SHARE = 0.05, NAMED_SHARE = 0.15;

static const double SLIGHT_SHARE = 0.05; /* of the effect */

static double gap_of(const adjustment *effect) {
    return effect->adjusted.value - effect->unadjusted.value;
}

/* A gap up to this is too small to matter. */
static double slight_gap(const adjustment *effect) {
    return fmax(fmin(effect->adjusted.standard_error, effect->unadjusted.standard_error),
                SLIGHT_SHARE * fabs(effect->adjusted.value));
}

/* From the largest down. */
typedef struct {
    int64_t count;
    const char *columns[MOST_LISTED];
    double parts[MOST_LISTED];
} leaders;

static leaders find_leaders(const ew_schema *schema, const adjustment *effect, ranked *order) {
    for (int64_t j = 0; j < schema->feature_count; j++)
        order[j] = (ranked){fabs(effect->parts[j]), j};
    sort_ranked(order, schema->feature_count);
    const double least = LISTED_SHARE * fmax(fabs(gap_of(effect)), slight_gap(effect));
    leaders found = {0};
    for (int64_t k = 0; k < schema->feature_count && k < MOST_LISTED && order[k].key > least; k++) {
        found.columns[found.count] = ew_feature_at(schema, order[k].index)->column;
        found.parts[found.count++] = effect->parts[order[k].index];
    }
    return found;
}

static ew_status give_parts(const writer *out, int64_t arm, double gap, const leaders *found) {
    ew_estimate line = {.treatment = effect_name(out->schema, arm),
                        .method = "Part of the change from the unadjusted estimate",
                        .value = gap,
                        NAN,
                        NAN,
                        NAN};
    for (int64_t k = 0; k < found->count; k++) {
        line.group = found->columns[k];
        gap -= line.value = found->parts[k];
        EW_TRY(give_quantity(out, "adjustment", line));
    }
    line.group = "(the rest)";
    line.value = gap;
    return give_quantity(out, "adjustment", line);
}

/* The leading columns that pulled one way, as in "'a', 'b' and 'c'". */
typedef struct {
    int64_t count;
    double share;
    const char *names;
} side;

static side side_of(writer *out, const leaders *found, double gap, int64_t most) {
    side named = {.names = ""};
    const char *before = "";
    for (int64_t k = 0; k < found->count && named.count < most; k++) {
        if (found->parts[k] / gap < NAMED_SHARE)
            continue;
        const char *name = words(out, "'%.200s'", found->columns[k]);
        named.names = *before ? words(out, "%s and %s", before, name) : name;
        before = *before ? words(out, "%s, %s", before, name) : name;
        named.share += found->parts[k] / gap;
        named.count++;
    }
    return named;
}

static const char *blame_words(writer *out, const leaders *found, double gap) {
    const side with = side_of(out, found, gap, MOST_NAMED), against = side_of(out, found, -gap, 1);
    if (with.count == 0)
        return "The covariates did that together, which is right only if they came before the "
               "treatment.";
    return words(out,
                 "%s account%s for %s of that%s, which is right only if %s came before the "
                 "treatment.",
                 with.names, with.count > 1 ? "" : "s", with.share > 0.5 ? "most" : "part",
                 against.count ? words(out, " and %s pulled the other way", against.names) : "",
                 with.count + against.count > 1 ? "they" : "it");
}

static ew_status tell_move(writer *out, int64_t arm, const adjustment *effect,
                           const leaders *found) {
    const char *what = out->schema->treatment_kind == EW_TREATMENT_DOSE ? "the slope"
                       : effect_count(out->schema) == 1
                           ? "the effect"
                           : words(out, "the effect of %s", arm_words(out, arm));
    const char *from = number_words(out, effect_unit(out->schema) * effect->unadjusted.value);
    const char *headline = out->blocking ? words(out, "Adjusting %s the withheld estimate of %s.",
                                                 gap_of(effect) > 0 ? "raised" : "lowered", what)
                                         : words(out, "Adjusting moved %s from %s to %s.", what,
                                                 from, effect_words(out, effect->adjusted.value));
    return give_finding(out, (ew_finding){.topic = EW_TOPIC_ANSWER,
                                          .headline = headline,
                                          .text = blame_words(out, found, gap_of(effect))});
}

static ew_status tell_no_move(writer *out, const adjustment *effects) {
    const char *text = effect_count(out->schema) > 1
                           ? "each effect is near its difference in means."
                           : words(out, "without it, the estimate is %s.",
                                   effect_words(out, effects->unadjusted.value));
    return give_finding(
        out, (ew_finding){
                 .topic = EW_TOPIC_ANSWER, .headline = "Adjusting changes little:", .text = text});
}

ew_status tell_adjustments(writer *out, const ew_schema *adjusted_for, const adjustment *effects) {
    if (adjusted_for->feature_count == 0)
        return EW_OK;
    ranked *order = EW_NEW(out->host, ranked, adjusted_for->feature_count);
    if (!order)
        return EW_FAILED;
    int64_t known = 0, moved = 0;
    for (int64_t arm = 1; arm <= effect_count(out->schema); arm++) {
        const adjustment *effect = &effects[arm - 1];
        if (!isfinite(gap_of(effect)))
            continue;
        known++;
        const leaders found = find_leaders(adjusted_for, effect, order);
        EW_TRY(give_parts(out, arm, gap_of(effect), &found));
        if (fabs(gap_of(effect)) > slight_gap(effect) && moved++ < MOST_TOLD_ARMS)
            EW_TRY(tell_move(out, arm, effect, &found));
    }
    return known > 0 && moved == 0 && !out->blocking ? tell_no_move(out, effects) : EW_OK;
}
