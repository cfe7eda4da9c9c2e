#include "leftovers.h"

#include "../restated.h"
#include "narrow/narrowing.h"
#include "within.h"

#include <math.h>

/* A column is checked if it has this many levels, and a tenth of the rows are in small ones. */
enum { FEWEST_LEVELS = 30, SMALL_LEVEL = 50 };

static const double FALSE_ALARMS = 0.01;

typedef struct {
    writer *out;
    const ew_question *question;
    const weighting *by;
    const arm_mean *means;
    ew_estimate *effects;    /* by arm */
    double *scores, *shifts; /* of the effect within groups: by row, and by cluster */
} checking;

/* Gives NULL if the levels are large enough for the helper models. */
static ew_status find_levels(const ew_host *host, const ew_rows *rows, const ew_category *category,
                             int32_t **levels) {
    int64_t *sizes = EW_NEW(host, int64_t, category->count + 1), in_small = 0;
    *levels = sizes ? EW_NEW(host, int32_t, rows->count) : NULL;
    if (!*levels)
        return EW_FAILED;
    for (int64_t row = 0; row < rows->count; row++) {
        const int64_t level = ew_level_of(category, rows, row);
        (*levels)[row] = (int32_t)(level < category->count ? level : level + sizes[level]);
        sizes[level]++;
    }
    for (int64_t level = 0; level < category->count; level++)
        in_small += sizes[level] < SMALL_LEVEL ? sizes[level] : 0;
    if (10 * in_small < rows->count)
        *levels = NULL;
    return EW_OK;
}

/* Gives the estimate `within`, and stretches the arm's interval to hold its own. */
static ew_status stretch(const checking *work, int64_t arm, ew_estimate *within) {
    const writer *out = work->out;
    const double most = out->schema->outcome_kind == EW_OUTCOME_BINARY ? 1 : INFINITY;
    within->treatment = out->schema->treatment_names[arm];
    within->low = fmax(within->low, -most);
    within->high = fmin(within->high, most);
    work->effects[arm].low = fmin(work->effects[arm].low, within->low);
    work->effects[arm].high = fmax(work->effects[arm].high, within->high);
    return out->output->estimate(out->output, within);
}

/* With an `alarm`, it is a warning too. */
static ew_status tell(const checking *work, const char *alarm, const char *groups, int64_t arm,
                      ew_estimate within) {
    writer *out = work->out;
    if (!alarm && arm > MOST_PLOTTED_ARMS)
        return EW_OK;
    const char *text =
        words(out,
              "Comparing rows only within %s gives '%.200s' an effect of %s. The "
              "average effect's interval is stretched to hold that one%s",
              groups, arm_words(out, arm), effect_with_interval(out, within, work->question->level),
              alarm ? ", and the other estimates may be biased too." : ".");
    if (alarm)
        ew_log(out->host, EW_LOG_WARNING, "AIPW's average: %s %s", alarm, text);
    return give_finding(out,
                        (ew_finding){.topic = EW_TOPIC_ANSWER, .headline = alarm, .text = text});
}

/* Hausman's (1978) test, from the two effects' shifts by cluster. The arms share the one chance of
 * a false alarm, and a difference of under a standard error is no cause for one. */
static bool disagree(const checking *work, int64_t arm, measured within) {
    const sampling *sample = &work->by->people->sample;
    const double *own = work->means[arm].shifts, *base = work->means[0].shifts;
    double variance = 0;
    mean_with_shifts(sample, work->scores, work->shifts);
    for (int64_t c = 0; c < sample->cluster_limit; c++)
        variance += pow(work->shifts[c] - (own[c] - base[c]), 2);
    const double level = 1 - FALSE_ALARMS / (work->out->schema->treatment_count - 1);
    const double gap = fabs(within.value - work->effects[arm].value);
    return gap > work->effects[arm].standard_error &&
           gap > critical_value(level, within.degrees) * sqrt(variance);
}

/* Nobody has said that clusters confound, so they count only if the two effects disagree. */
static ew_status check_clusters(const checking *work) {
    writer *out = work->out;
    const population *people = work->by->people;
    const stratified study = {people, work->by->shares, people->rows.clusters,
                              people->sample.cluster_limit};
    for (int64_t arm = 1; arm < out->schema->treatment_count; arm++) {
        measured found;
        EW_TRY(effect_within_levels(out->host, &study, arm, work->scores, &found));
        if (isnan(found.standard_error) || !disagree(work, arm, found))
            continue;
        ew_estimate within = interval_of(found, work->question->level);
        within.quantity = "effect_within_clusters";
        EW_TRY(stretch(work, arm, &within));
        EW_TRY(tell(work, "Comparisons within and between clusters disagree.", "clusters", arm,
                    within));
    }
    return EW_OK;
}

/* A covariate was to be adjusted for. Too slight a confounding to detect could still make the
 * interval miss, so it is stretched without a test. */
static ew_status check_column(const checking *work, const ew_category *category) {
    writer *out = work->out;
    const char *column = ew_feature_at(out->schema, category->first)->column;
    int32_t *levels;
    EW_TRY(find_levels(out->host, &work->by->people->rows, category, &levels));
    if (!levels)
        return EW_OK;
    const ew_question *without;
    population people;
    EW_TRY(restate(out->host, work->question, (restatement){.without = column}, &without));
    EW_TRY(gather_population(out->host, without, &people));
    const stratified study = {&people, work->by->shares, levels, category->count};
    const char *groups = words(
        out, "the levels of '%.200s', many of which are too small for the helper models to learn,",
        column);
    const char *alarm = words(out, "'%.200s' still confounds this.", column);
    for (int64_t arm = 1; arm < out->schema->treatment_count; arm++) {
        measured found;
        EW_TRY(effect_within_levels(out->host, &study, arm, work->scores, &found));
        if (isnan(found.standard_error + work->effects[arm].standard_error))
            continue;
        ew_estimate within = interval_of(found, work->question->level);
        within.quantity = "effect_within_levels";
        within.group = column;
        const double effect = work->effects[arm].value;
        EW_TRY(stretch(work, arm, &within));
        EW_TRY(tell(work, effect < within.low || effect > within.high ? alarm : NULL, groups, arm,
                    within));
    }
    return EW_OK;
}

ew_status allow_for_leftovers(writer *out, const ew_question *question, const weighting *by,
                              const arm_mean *means, ew_estimate *effects) {
    const population *people = by->people;
    if (people->known)
        return EW_OK;
    double *room = EW_NEW(out->host, double, people->rows.count + people->sample.cluster_limit);
    if (!room)
        return EW_FAILED;
    const checking work = {out, question, by, means, effects, room, room + people->rows.count};
    if (people->rows.clusters)
        EW_TRY(check_clusters(&work));
    for (int64_t first = 0, count; first < out->schema->feature_count; first += count) {
        count = ew_level_count(out->schema, first);
        if (count >= FEWEST_LEVELS)
            EW_TRY(check_column(&work, &(ew_category){first, .count = count}));
    }
    out->host->release(out->host, room);
    return EW_OK;
}
