/* Positivity, or overlap: whether every kind of row is found in every arm, which any comparison
 * between arms needs. */
#include "ranked.h"
#include "wording.h"

#include <math.h>

enum { BINS = 25, MOST_TRAITS = 3 };

/* An arm is out of a row's reach below this propensity. For a small arm the bar is a fifth of its
 * share instead, since a lopsided experiment has perfect overlap. */
static const double REMOTE_CHANCE = 0.05, REMOTE_PART_OF_SHARE = 0.2;

/* Overlap is poor when more than this share of the rows have an arm out of reach. */
static const double POOR_SHARE = 0.1;

static const double IMBALANCE = 0.25; /* the usual bar, in standard deviations */

/* A feature in which the unmatched rows stand out. */
typedef struct {
    const char *name;
    double mean, others;
} trait;

typedef struct {
    writer out;
    const ew_rows *rows;
    const double *propensity;
    bool *unmatched;
    int64_t unmatched_count, trait_count;
    int64_t worst; /* the arm that is out of reach most often */
    trait traits[MOST_TRAITS];
} survey;

static void find_unmatched(survey *work) {
    const int64_t arms = work->rows->schema->treatment_count, count = work->rows->count;
    for (int64_t arm = 0, most = 0; arm < arms; arm++) {
        int64_t size = 0, missed = 0;
        for (int64_t i = 0; i < count; i++)
            size += work->rows->treatments[i] == arm;
        const double bar = fmin(REMOTE_CHANCE, REMOTE_PART_OF_SHARE * size / count);
        for (int64_t i = 0; i < count; i++) {
            const bool remote = work->propensity[i * arms + arm] < bar;
            missed += remote;
            work->unmatched_count += remote && !work->unmatched[i];
            work->unmatched[i] |= remote;
        }
        if (missed > most)
            most = missed, work->worst = arm;
    }
}

static const char *feature_words(writer *out, const ew_feature *feature) {
    if (feature->kind == EW_FEATURE_LEVEL)
        return words(out, "%s=%s", feature->column, feature->level);
    return words(out, "%s%s", feature->column,
                 feature->kind == EW_FEATURE_MISSING ? " missing" : "");
}

/* The features whose means differ most between the two sets of rows, in standard deviations. */
static ew_status find_traits(survey *work) {
    const ew_rows *rows = work->rows;
    const int64_t width = rows->schema->feature_count;
    const double sizes[] = {rows->count - work->unmatched_count, work->unmatched_count};
    double *means = EW_NEW(work->out.host, double, 2 * width); /* the rest, then the unmatched */
    ranked *gaps = EW_NEW(work->out.host, ranked, width);
    if (!means || !gaps)
        return EW_FAILED;
    for (int64_t i = 0; i < rows->count; i++)
        for (int64_t j = 0; j < width; j++)
            means[2 * j + work->unmatched[i]] += rows->covariates[i * width + j];
    for (int64_t j = 0; j < 2 * width; j++)
        means[j] /= sizes[j % 2];
    for (int64_t i = 0; i < rows->count; i++)
        for (int64_t j = 0; j < width; j++)
            gaps[j].key +=
                pow(rows->covariates[i * width + j] - means[2 * j + work->unmatched[i]], 2);
    for (int64_t j = 0; j < width; j++) {
        const double gap = fabs(means[2 * j + 1] - means[2 * j]);
        gaps[j] = (ranked){gap > 0 ? gap / sqrt(gaps[j].key / rows->count) : 0, j};
    }
    sort_ranked(gaps, width);
    for (int64_t k = 0; k < width && k < MOST_TRAITS && gaps[k].key > IMBALANCE; k++) {
        const ew_feature *feature = ew_feature_at(rows->schema, gaps[k].index);
        work->traits[work->trait_count++] = (trait){feature_words(&work->out, feature),
                                                    means[2 * gaps[k].index + 1] + feature->origin,
                                                    means[2 * gaps[k].index] + feature->origin};
    }
    return EW_OK;
}

static ew_status warn(survey *work) {
    writer *out = &work->out;
    const char *text = words(
        out,
        "%ld of %ld rows (%.0f%%) have almost no counterpart in another arm, most often in %.200s "
        "= '%.200s'.%s Their effects are the models' guesses, so the average effect and its "
        "interval may be far off. Keep only the kinds of row that every arm has, and check that no "
        "covariate was measured after treatment",
        (long)work->unmatched_count, (long)work->rows->count,
        100.0 * work->unmatched_count / work->rows->count, out->schema->treatment_column,
        out->schema->treatment_names[work->worst],
        work->trait_count ? words(out, " They stand out most in '%.200s'.", work->traits->name)
                          : "");
    EW_TRY(give_finding(out, (ew_finding){.topic = EW_TOPIC_ANSWER,
                                          .headline = "Poor overlap.",
                                          .text = words(out, "%s.", text),
                                          .gravity = EW_FINDING_GRAVE}));
    ew_log(out->host, EW_LOG_WARNING, "POOR OVERLAP: %s", text);
    return give_finding(out, (ew_finding){.topic = EW_TOPIC_ANSWER,
                                          .text = "The arms are too unlike, so any estimate rests "
                                                  "largely on extrapolation."});
}

static ew_status describe_unmatched(survey *work) {
    writer *out = &work->out;
    const double share = (double)work->unmatched_count / work->rows->count;
    ew_finding limits = {.topic = EW_TOPIC_LIMITS,
                         .text = "Every row has counterparts in every arm."};
    if (share > 0) {
        limits.headline = words(out, "For %s of the rows (%ld),", share_words(out, share),
                                (long)work->unmatched_count);
        limits.text = "some arm has almost no one like them.";
    }
    for (int64_t k = 0; share >= 0.01 && k < work->trait_count; k++)
        limits.text = words(
            out, "%s%s '%s' (%s against %s)%s", limits.text, k ? "," : " They stand out in mean",
            work->traits[k].name, number_words(out, work->traits[k].mean),
            number_words(out, work->traits[k].others), k + 1 == work->trait_count ? "." : "");
    EW_TRY(give_finding(out, limits));
    EW_TRY(give_finding(out, (ew_finding){.topic = EW_TOPIC_ASSUMPTION,
                                          .headline = "Overlap.",
                                          .text = "Every kind of person had some chance of each "
                                                  "treatment. The plots below check this."}));
    return give_finding(
        out, (ew_finding){.section = OVERLAP_SECTION,
                          .text = "A row's propensity is its chance of an arm, given its "
                                  "covariates. Effects can be learned where both colours are "
                                  "found. Where one stands alone, they are guessed."});
}

/* The propensity for one arm, among its own rows and among the others. Each group's columns add up
 * to 100%, so that a small arm shows as well as a large one. Adds the counts to `json`. */
static ew_status plot_histogram(survey *work, int64_t arm, const char **json) {
    writer *out = &work->out;
    const int64_t arms = out->schema->treatment_count;
    double middles[BINS], heights[2][BINS] = {0}, sizes[2] = {0};
    for (int64_t i = 0; i < work->rows->count; i++) {
        const int bin = (int)(work->propensity[i * arms + arm] * BINS);
        heights[work->rows->treatments[i] != arm][bin < BINS ? bin : BINS - 1]++;
        sizes[work->rows->treatments[i] != arm]++;
    }
    const char *counts[2] = {"", ""};
    for (int bin = 0; bin < BINS; bin++) {
        middles[bin] = (bin + 0.5) / BINS;
        for (int side = 0; side < 2; side++) {
            counts[side] = words(out, "%s%s%.0f", counts[side], bin ? "," : "", heights[side][bin]);
            heights[side][bin] *= 100 / sizes[side];
        }
    }
    *json = words(out, "%s%s{\"treatment\": %s, \"own\": [%s], \"others\": [%s]}", *json,
                  **json ? ", " : "", json_string_of(out, out->schema->treatment_names[arm]),
                  counts[0], counts[1]);
    const char *name = arm_words(out, arm), *others = arms == 2 ? arm_words(out, 0) : "other arms";
    const ew_series sides[] = {
        {sizeof(ew_series), EW_MARK_COLUMNS, name, BINS, middles, .y = heights[0]},
        {sizeof(ew_series), EW_MARK_COLUMNS, others, BINS, middles, .y = heights[1]}};
    return give_plot(out, (ew_plot){.section = OVERLAP_SECTION,
                                    .title = words(out, "Propensity for %s", name),
                                    .x_label = "propensity",
                                    .y_label = "% of each group's rows",
                                    .style = EW_PLOT_SHOWS_ZERO,
                                    EW_SERIES(sides)});
}

static ew_status annotate(survey *work, bool poor, const char *histograms) {
    writer *out = &work->out;
    const char *traits = "";
    for (const trait *own = work->traits; own < work->traits + work->trait_count; own++)
        traits = words(out, "%s%s{\"feature\": %s, \"mean\": %s, \"others\": %s}", traits,
                       *traits ? ", " : "", json_string_of(out, own->name),
                       json_number_of(out, own->mean), json_number_of(out, own->others));
    const char *json =
        words(out,
              "{\"aipw\": {\"overlap\": {\"poor\": %s, \"unmatched\": %ld, \"traits\": [%s], "
              "\"histograms\": [%s]}}}",
              poor ? "true" : "false", (long)work->unmatched_count, traits, histograms);
    EW_TRY(written(out));
    return out->output->annotate(out->output, json);
}

static ew_status estimate(const ew_host *host, const void *settings, const ew_question *question,
                          const ew_output *output) {
    (void)settings;
    const ew_rows *rows = question->rows;
    const int64_t arms = rows->schema->treatment_count;
    const ew_helpers *helpers;
    EW_TRY(question->cross_fit(host, question, NULL, &helpers));
    if (helpers->fold_count == 0)
        return EW_OK;
    survey work = {.out = {host, rows->schema, .output = output},
                   .rows = rows,
                   .propensity = helpers->propensity,
                   .unmatched = EW_NEW(host, bool, rows->count)};
    if (!work.unmatched)
        return EW_FAILED;
    find_unmatched(&work);
    if (work.unmatched_count > 0 && work.unmatched_count < rows->count)
        EW_TRY(find_traits(&work));

    const bool poor = work.unmatched_count > POOR_SHARE * rows->count;
    if (poor)
        EW_TRY(warn(&work));
    EW_TRY(describe_unmatched(&work));
    const char *histograms = "";
    for (int64_t arm = arms == 2; arm < arms && arm <= MOST_PLOTTED_ARMS; arm++)
        EW_TRY(plot_histogram(&work, arm, &histograms));
    return annotate(&work, poor, histograms);
}

static const ew_estimator vtable = {
    .size = sizeof vtable, .traits = EW_ESTIMATOR_NEEDS_HELPERS, .estimate = estimate};

EW_PLUGIN(.kind = EW_KIND_ESTIMATOR, .name = "positivity",
          .summary = "Finds the rows that some arm has almost no one like", .vtable = &vtable)
