/* Three questions, each answered in a few sentences that claim no more than the intervals allow. */
#include "report/sections.h"

#include "analysis/figures.h"
#include "base/json.h"

#include <math.h>

enum { MOST_NAMED = 3 };

static bool ranked_by_dr_loss(const subject *topic) {
    return isfinite(held_out(topic->entries[0], "dr_loss"));
}

/* A model with one effect for everyone has no calibration slope. */
static bool beats_constant(const subject *topic, const entry_results *entry) {
    return isfinite(held_out(entry, "calibration_slope")) &&
           held_out_estimate(topic, entry, "dr_gain", 1).low > 0;
}

static bool orders_rows(const subject *topic, const entry_results *entry) {
    return held_out_estimate(topic, entry, "calibration_slope", 1).low > 0;
}

static const featured_model *first_that(const subject *topic,
                                        bool (*passes)(const subject *, const entry_results *)) {
    for (int64_t m = 0; m < topic->featured_count; m++)
        if (passes(topic, topic->featured[m].entry))
            return &topic->featured[m];
    return NULL;
}

static void compare_with_constant(const page *out, const subject *topic) {
    const featured_model *winner = first_that(topic, beats_constant);
    if (winner == topic->featured)
        say(out, "It <b>beats one effect for everyone</b>, by more than chance would explain.");
    else if (winner)
        say(out, "Only with <code>%s</code> is the gain over one effect for everyone clear.",
            winner->title);
    else if (orders_rows(topic, topic->featured->entry))
        say(out, "It is <b>not shown to beat one effect for everyone</b> in accuracy, but the rows "
                 "that it ranks higher do have larger effects.");
    else
        say(out, "<b>No model is shown to beat one effect for everyone</b>, so the average is the "
                 "safer guide.");
}

static void which_model(const page *out, const subject *topic) {
    if (!topic->ranked_by.metric) {
        say(out, "<p>Nothing checks the models, since none was scored on held-out rows. Hold some "
                 "out, with <code>test_fraction</code> for a CSV file.</p>");
        return;
    }
    say(out, "<p><code>%s</code> %s", topic->featured->title,
        topic->entry_count == 1 ? "is the only model. " : "ranks first");
    if (topic->entry_count > 1)
        say(out, " of %ld, by %s. ", (long)topic->entry_count,
            ranked_by_dr_loss(topic) ? "its doubly robust loss on held-out rows"
                                     : "its error on held-out rows");
    if (ranked_by_dr_loss(topic))
        compare_with_constant(out, topic);
    else
        say(out,
            "%s, <b>models are ranked by held-out factual error</b>: how well they predict the "
            "outcome under the treatment that each person really had. A model can do that well and "
            "still get effects wrong.",
            topic->bundle ? "For bundles" : "Without AIPW");
    say(out, "</p>");
}

static void name_drivers(const page *out, const json_t *drivers) {
    size_t count = 0;
    while (count < MOST_NAMED && json_number_at(json_array_get(drivers, count), "share") >= 0.1)
        count++;
    for (size_t i = 0; i < count; i++)
        say(out, "%s<code>%.60s</code>%s",
            i == 0          ? " Its effects depend most on "
            : i + 1 < count ? ", "
                            : " and ",
            json_text_at(json_array_get(drivers, i), "column"), i + 1 == count ? "." : "");
}

static void value_advice(const page *out, const subject *topic, const featured_model *best) {
    const json_t *advice = json_object_get(best->plots, "recommendations");
    if (!advice)
        return;
    const int64_t arm = (int64_t)json_number_at(advice, "best_for_all");
    const estimate gain = held_out_estimate(topic, best->entry, "policy_gain", topic->unit);
    if (gain.value == 0 && !(gain.high > 0)) {
        say(out, "<p><code>%s</code> recommends <code>%.60s</code> for every held-out row.</p>",
            best->title, arm_title(out->host, topic, arm));
        return;
    }
    say(out,
        "<p>Following its recommendations is <b>%s</b> than giving everyone <code>%.60s</code>: "
        "the gain is %s%s a person",
        gain.low > 0    ? "better"
        : gain.high < 0 ? "worse"
                        : "not clearly better",
        arm_title(out->host, topic, arm),
        estimate_text(out->host, gain.value, gain.high - gain.low),
        topic->binary ? " percentage points" : "");
    if (gain.low < gain.high)
        say(out, " (%s)", range_text(out->host, gain.low, gain.high));
    say(out, ".</p>");
}

static void for_whom(const page *out, const subject *topic) {
    const featured_model *best = topic->featured, *confirmed = first_that(topic, orders_rows);
    say(out, "<p>");
    if (confirmed)
        say(out,
            "<b>The effect differs between people</b>, and held-out rows bear out the differences "
            "that <code>%s</code> finds.",
            confirmed->title);
    else if (!effects_differ(best))
        say(out, "<code>%s</code> gives everyone the same effect.%s", best->title,
            ranked_by_dr_loss(topic) && topic->featured_count > 1
                ? " No other model finds differences that held-out rows confirm."
                : "");
    else if (ranked_by_dr_loss(topic))
        say(out,
            "<code>%s</code> finds differences between people, but held-out rows <b>do not "
            "confirm</b> them.",
            best->title);
    else
        say(out,
            "<code>%s</code> gives different rows different effects, which nothing here can "
            "confirm.",
            best->title);
    best = confirmed ? confirmed : best;
    name_drivers(out, json_object_get(best->plots, "drivers"));
    say(out, "</p>");
    value_advice(out, topic, best);
}

static void describe_unmatched(const page *out, const subject *topic) {
    const json_t *overlap = json_object_get(topic->aipw, "overlap");
    const double unmatched = json_number_at(overlap, "unmatched");
    const double rows =
        json_number_at(topic->data, "training_rows") + json_number_at(topic->data, "test_rows");
    if (unmatched == 0) {
        say(out, "<p>Every row has counterparts in every arm.</p>");
        return;
    }
    say(out, "<p>For <b>%s</b> of rows (%ld), some arm has almost no one like them.",
        percent_text(out->host, unmatched / rows), (long)unmatched);
    size_t i;
    const json_t *traits = json_object_get(overlap, "traits"), *trait;
    json_array_foreach (unmatched < 0.01 * rows ? NULL : traits, i, trait)
        say(out, "%s <code>%.60s</code> (%g against %g)%s", i ? "," : " They stand out in mean",
            json_text_at(trait, "feature"), json_number_at(trait, "mean"),
            json_number_at(trait, "others"), i + 1 == json_array_size(traits) ? "." : "");
    say(out, "</p>");
}

static void cannot_say(const page *out, const subject *topic) {
    const featured_model *best = topic->featured;
    if (topic->aipw)
        describe_unmatched(out, topic);
    size_t k;
    const json_t *plot;
    json_array_foreach (json_object_get(best->plots, "effects"), k, plot) {
        if (!json_object_get(plot, "low")) {
            say(out,
                "<p><code>%s</code> gives no intervals, so it cannot say when it is unsure.</p>",
                best->title);
            return;
        }
        const double sure = json_number_at(plot, "above_zero") + json_number_at(plot, "below_zero");
        if (k == 0)
            say(out,
                "<p>By its own intervals, <code>%s</code> is sure which way the effect goes for",
                best->title);
        say(out, "%s <b>%s</b> of the rows", k ? "," : "",
            sure == 0         ? "none"
            : sure > 1 - 1e-5 ? "all"
                              : percent_text(out->host, sure));
        if (effect_count(topic) > 1)
            say(out, " under <code>%.60s</code>", arm_title(out->host, topic, (int64_t)k + 1));
    }
    if (k > 0)
        say(out, ".</p>");
}

void write_verdicts(const page *out, const subject *topic) {
    static const struct {
        const char *question;
        void (*answer)(const page *out, const subject *topic);
    } verdicts[] = {{"Which model to believe", which_model},
                    {"For whom it works", for_whom},
                    {"For whom we cannot say", cannot_say}};
    say(out, "<div class=\"grid three\">\n");
    for (int64_t v = 0; v < EW_COUNT(verdicts); v++) {
        say(out, "<section class=\"card\"><h3>%s</h3>", verdicts[v].question);
        verdicts[v].answer(out, topic);
        say(out, "</section>\n");
    }
    say(out, "</div>\n");
}
