#include "split.h"

#include "../claims.h"
#include "means.h"

#include <elsewise/sdk/statistics.h>
#include <float.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

static const double ROUNDING = 0.005; /* so that three shares of 0.333 will do */

static const char *arms_words(writer *out) {
    const char *list = "";
    for (int64_t a = 0; a < out->schema->treatment_count; a++)
        list = words(out, "%s%s'%s'", list, a ? ", " : "", out->schema->treatment_names[a]);
    return list;
}

static int64_t arm_named(const ew_schema *schema, const char *name) {
    for (int64_t a = 0; a < schema->treatment_count; a++)
        if (strcasecmp(schema->treatment_names[a], name) == 0)
            return a;
    return -1;
}

/* A share stands in its arm's place, under the arm's name, or as "NAME=SHARE". */
static ew_status read_share(writer *out, ew_keyed_texts given, int64_t k, double *shares) {
    const char *text = given.texts.items[k], *equals = strrchr(text, '=');
    const char *name = equals ? words(out, "%.*s", (int)(equals - text), text) : given.keys[k];
    const int64_t arm = name ? arm_named(out->schema, name) : k;
    EW_TRY(written(out));
    if (arm < 0 || shares[arm] > 0)
        return EW_REFUSE(out->host, "`split` has no place for '%s'; name each of the arms %s once",
                         name ? name : text, arms_words(out));
    char *rest;
    shares[arm] = strtod(equals ? equals + 1 : text, &rest);
    shares[arm] /= *rest == '%' ? 100 : 1;
    if (rest[*rest == '%'] || !(shares[arm] > 0))
        return EW_REFUSE(out->host, "`split` holds '%s'; give each arm a share above 0, as in 0.5",
                         text);
    return EW_OK;
}

ew_status read_split(const ew_host *host, const unit_set *units, ew_keyed_texts given,
                     double **shares) {
    writer out = {host, .schema = units->split->rows->schema};
    const double *chances = units->split->propensity;
    const int64_t arms = units->arm_count;
    double *made = *shares = EW_NEW(host, double, arms), sum = 0;
    if (!made)
        return EW_FAILED;
    if (given.texts.count > 0 && given.texts.count != arms)
        return EW_REFUSE(host,
                         "`split` needs a share for each of the %ld arms, %s, but has %ld; list "
                         "them in that order, so that they sum to 1",
                         (long)arms, arms_words(&out), (long)given.texts.count);
    for (int64_t a = 0; a < arms; a++)
        if (given.texts.count > 0)
            EW_TRY(read_share(&out, given, a, made));
        else if (!chances)
            made[a] = 1;
        else
            for (int64_t u = 0; u < units->count; u++)
                made[a] += chances[first_row_of(units, u) * arms + a];
    for (int64_t a = 0; a < arms; a++)
        sum += made[a];
    if (given.texts.count > 0 && !(fabs(sum - 1) <= ROUNDING))
        return EW_REFUSE(host,
                         "`split` sums to %g, and must sum to 1; give the share that was planned "
                         "for each of the arms %s",
                         sum, arms_words(&out));
    for (int64_t a = 0; a < arms; a++)
        made[a] /= sum;
    return EW_OK;
}

static double chi_squared_tail(double statistic, int64_t arms) {
    return fmax(ew_f_tail(statistic / (double)(arms - 1), (double)(arms - 1), INFINITY), DBL_MIN);
}

static int64_t way_of_whole_clusters(const unit_set *units, double *arm_of) {
    const ew_sampling *sample = &units->sample;
    for (int64_t way = 0; way < sample->ways && way < EW_BY_PAIRS; way++) {
        bool whole = true;
        for (int64_t u = 0; u < units->count && whole; u++) {
            double *arm = &arm_of[sample->clusters[u * sample->ways + way]];
            whole = *arm == 0 || *arm == units->arms[u] + 1;
            *arm = units->arms[u] + 1;
        }
        if (whole)
            return way;
    }
    return -1;
}

/* Leaves each cluster's size with its first unit, and NAN with the others. */
static ew_status size_clusters(const ew_host *host, const unit_set *units, double *sizes,
                               bool *are_whole) {
    const ew_sampling *sample = &units->sample;
    double *totals = EW_NEW(host, double, sample->cluster_limit);
    if (!totals)
        return EW_FAILED;
    const int64_t way = way_of_whole_clusters(units, totals);
    *are_whole = way >= 0;
    memset(totals, 0, sample->cluster_limit * sizeof *totals);
    for (int64_t u = 0; *are_whole && u < units->count; u++)
        totals[sample->clusters[u * sample->ways + way]]++;
    for (int64_t u = 0; *are_whole && u < units->count; u++) {
        double *total = &totals[sample->clusters[u * sample->ways + way]];
        sizes[u] = *total, *total = NAN;
    }
    host->release(host, totals);
    return EW_OK;
}

static ew_status count_draws(writer *out, const unit_set *units, double *room, split_test *made) {
    bool by_cluster = false;
    if (units->sample.clusters)
        EW_TRY(size_clusters(out->host, units, room, &by_cluster));
    *made = (split_test){by_cluster ? "clusters" : unit_words(out, units),
                         EW_NEW(out->host, double, units->arm_count), .sizes_p = 1};
    arm_mean *sizes = EW_NEW(out->host, arm_mean, units->arm_count);
    if (!made->counts || !sizes)
        return EW_FAILED;
    for (int64_t u = 0; u < units->count; u++)
        if (!by_cluster || !isnan(room[u]))
            made->counts[units->arms[u]]++, made->total++;
    if (by_cluster) {
        const unit_set unweighted = {.count = units->count, units->arm_count, .arms = units->arms};
        EW_TRY(measure_arms(out->host, &unweighted, room, sizes));
        made->sizes_p = imbalance_p(sizes, units->arm_count);
    }
    return EW_OK;
}

ew_status test_split(writer *out, const unit_set *units, const double *shares, double *room,
                     split_test *found) {
    EW_TRY(count_draws(out, units, room, found));
    double statistic = 0;
    for (int64_t a = 0; a < units->arm_count; a++)
        statistic += pow(found->counts[a] - shares[a] * found->total, 2) / shares[a] / found->total;
    found->shares = shares;
    found->p_value = chi_squared_tail(statistic, units->arm_count);
    found->is_off = fmin(found->p_value, found->sizes_p) < BEYOND_CHANCE;
    return EW_OK;
}

static const char *mismatch_words(writer *out, const unit_set *units, const split_test *found) {
    const double *shares = found->shares;
    if (found->p_value >= BEYOND_CHANCE)
        return words(out,
                     "The split is off: the clusters are divided as planned, but have more %s in "
                     "one arm than in another (%s). If the treatment changed their number, as it "
                     "may a user's visits, their means cannot be compared. Name the clusters' id "
                     "as `unit`, to compare totals",
                     unit_words(out, units), p_words(out, found->sizes_p));
    int64_t fewest = 0;
    for (int64_t a = 1; a < units->arm_count; a++)
        fewest = found->counts[a] / shares[a] < found->counts[fewest] / shares[fewest] ? a : fewest;
    return words(out,
                 "The split is off: '%.200s' has %.0f of the %.0f %s, or %.1f%%, where %.1f%% was "
                 "planned (%s). Something other than chance chose who is in the file, so the arms "
                 "cannot be compared. Look for a fault in assigning or logging. If the plan was "
                 "another, give it as `split`%s",
                 arm_words(out, fewest), found->counts[fewest], found->total, found->noun,
                 100 * found->counts[fewest] / found->total, 100 * shares[fewest],
                 p_words(out, found->p_value),
                 units->column ? "" : "; if a user has several rows, name their id as `unit`");
}

static ew_status show_split(writer *out, const split_test *found) {
    const int64_t arms = out->schema->treatment_count;
    double *cells = EW_NEW(out->host, double, 3 * arms);
    const char **names = EW_NEW(out->host, const char *, arms);
    if (!cells || !names)
        return EW_FAILED;
    for (int64_t a = 0; a < arms; a++) {
        names[a] = arm_words(out, a);
        cells[a] = 100 * found->counts[a] / found->total;
        cells[arms + a] = 100 * found->shares[a];
        cells[2 * arms + a] = a ? NAN : found->p_value;
    }
    const ew_series columns[] = {
        {sizeof(ew_series), .label = "count", arms, .y = found->counts, .names = names},
        {sizeof(ew_series), .label = "share, %", arms, .y = cells},
        {sizeof(ew_series), .label = "planned, %", arms, .y = cells + arms},
        {sizeof(ew_series), .label = "p", arms, .y = cells + 2 * arms}};
    return give_plot(out,
                     (ew_plot){.kind = EW_PLOT_TABLE,
                               .section = CHECKS_SECTION,
                               .title = words(out, "The split of the %s", found->noun),
                               .x_label = "arm",
                               .caption = "A chi-squared test. Below 0.001, there is no answer.",
                               EW_SERIES(columns)});
}

ew_status tell_split(writer *out, const unit_set *units, const split_test *found) {
    EW_TRY(give_quantity(out, "split_p",
                         (ew_estimate){.method = "That the arms have their planned sizes",
                                       .value = found->p_value,
                                       NAN,
                                       NAN,
                                       NAN,
                                       found->p_value}));
    EW_TRY(show_split(out, found));
    if (!found->is_off)
        return EW_OK;
    const char *why = mismatch_words(out, units, found);
    EW_TRY(give_finding(out, (ew_finding){.topic = EW_TOPIC_ANSWER,
                                          .headline = "The split is not as planned.",
                                          .text = words(out, "%s.", why),
                                          .gravity = EW_FINDING_GRAVE}));
    ew_log(out->host, EW_LOG_WARNING, "%s", why);
    return EW_OK;
}

void test_missing(writer *out, const char *name, const double *lacking, const double *having) {
    const int64_t arms = out->schema->treatment_count;
    double missing = 0, all = 0, statistic = 0;
    for (int64_t a = 0; a < arms; a++)
        missing += lacking[a], all += lacking[a] + having[a];
    for (int64_t a = 0; a < arms; a++) {
        const double expected = (lacking[a] + having[a]) * missing / all;
        statistic += pow(lacking[a] - expected, 2) / (expected * (1 - missing / all));
    }
    if (missing >= EW_LEAST_GROUP && missing < all &&
        chi_squared_tail(statistic, arms) < BEYOND_CHANCE)
        ew_log(out->host, EW_LOG_WARNING,
               "'%s' is missing more often in one arm than in another (p < 0.001), so those who "
               "have it are not alike, and its lift may be no effect of the treatment; if an empty "
               "cell means none, write 0 in it",
               name);
}
