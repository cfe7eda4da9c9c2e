#include "report/sections.h"

#include "analysis/figures.h"
#include "base/json.h"

#include <math.h>
#include <string.h>

static void name_outcome(const page *out, const subject *topic) {
    const char *positive = json_text_at(json_object_get(topic->data, "outcome"), "positive");
    if (topic->binary)
        say(out, "the chance of <code>%.80s = %.80s</code>", topic->outcome,
            *positive ? positive : "1");
    else
        say(out, "<code>%.80s</code>", topic->outcome);
}

static void name_arm(const page *out, const subject *topic, int64_t arm) {
    if (topic->bundle)
        say(out, "%s", arm ? "a person's bundle" : "no treatment at all");
    else
        say(out, "<code>%.80s</code>", arm_title(out->host, topic, arm));
}

static void state_effect(const page *out, const subject *topic, int64_t arm, estimate effect) {
    const double width = effect.high - effect.low;
    const bool unclear = effect.low <= 0 && effect.high >= 0;
    const char *unit = topic->binary ? " percentage points" : "";
    say(out, "<p class=\"lead\">On average, ");
    name_arm(out, topic, arm);
    if (unclear)
        say(out, " has <b>no clear effect</b> on ");
    else
        say(out, " <b>%s</b> ", effect.value < 0 ? "lowers" : "raises");
    name_outcome(out, topic);
    if (!unclear)
        say(out, " by <b>%s%s</b>", estimate_text(out->host, fabs(effect.value), width), unit);
    say(out, ", compared with ");
    name_arm(out, topic, 0);
    say(out, ". <span class=\"soft\">");
    if (unclear)
        say(out, "The estimate is %s%s. ", estimate_text(out->host, effect.value, width), unit);
    if (width > 0)
        say(out, "The %s is %s.", interval_heading(out->host, topic->study),
            range_text(out->host, effect.low, effect.high));
    say(out, "</span></p>\n");
}

static void state_source(const page *out, const subject *topic) {
    say(out, "<p class=\"soft\">");
    if (topic->aipw)
        say(out, "This is the doubly robust (AIPW) estimate over all rows. It adjusts for the "
                 "covariates, and does not depend on the models compared below.");
    else
        say(out,
            "This is the estimate of the model <code>%s</code>, and is only as good as that model: "
            "there is no doubly robust estimate %s to check it against.",
            topic->featured->title, topic->bundle ? "for bundles" : "in this study");
    if (topic->study->replicate_count > 1)
        say(out, " It is from the first replicate; effects.csv has them all.");
    say(out, "</p>");
}

void write_answer(const page *out, const subject *topic) {
    say(out, "<section class=\"card\"><h3>The answer</h3>\n");
    if (json_is_true(json_object_get(json_object_get(topic->aipw, "overlap"), "poor")))
        say(out, "<p class=\"lead grave\"><b>The arms are too unlike for a reliable answer.</b> "
                 "What follows rests largely on extrapolation.</p>\n");
    for (int64_t k = 0; k < effect_count(topic) && k < MOST_PLOTTED_EFFECTS; k++)
        state_effect(out, topic, k + 1,
                     effect_estimate(
                         topic, find_effect(topic->entries[0], topic->aipw ? "aipw" : "model", k)));
    if (effect_count(topic) > MOST_PLOTTED_EFFECTS)
        say(out, "<p>The other %ld arms are in effects.csv.</p>",
            (long)(effect_count(topic) - MOST_PLOTTED_EFFECTS));
    state_source(out, topic);
    say(out, "</section>\n");
}

void write_assumptions(const page *out, const subject *topic) {
    say(out, "<h2>What this assumes</h2><ul>\n");
    if (topic->bundle)
        say(out, "<li><b>Confounders show in the data.</b> Whatever drives both the bundle and the "
                 "outcome is among the covariates or, for a model with latent confounders, leaves "
                 "its mark on the bundle and the outcome. The data cannot test this.</li>\n");
    else
        say(out,
            "<li><b>No hidden confounders.</b> Whatever drives both <code>%.80s</code> and "
            "<code>%.80s</code> is among the covariates. Randomising the treatment guarantees "
            "this. Otherwise the data cannot test it, and the intervals do not allow for "
            "it.</li>\n",
            topic->treatment, topic->outcome);
    say(out,
        "<li><b>Covariates come first.</b> Each was settled before treatment. One that the "
        "treatment changed hides part of the effect, or invents one.</li>\n"
        "<li><b>Overlap.</b> Every kind of person had some chance of each treatment. %s</li>\n"
        "<li><b>Rows are independent.</b> One person's treatment does not change another's "
        "outcome, and rows left out for missing values are like those kept.</li>\n"
        "<li><b>%s is better.</b> Recommendations seek this, and count no cost of treating.</li>\n"
        "</ul>\n",
        topic->aipw ? "The plots below check this." : "This study did not check it.",
        strcmp(json_text_at(json_object_get(topic->data, "outcome"), "better"), "lower") == 0
            ? "A lower outcome"
            : "A higher outcome");
}
