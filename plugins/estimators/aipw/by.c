#include "by.h"

#include "../claims.h"
#include "../groups.h"
#include "../multiplicity.h"
#include "equality.h"

#include <elsewise/speech.h>
#include <math.h>

#define SUBGROUPS_SECTION "Subgroups"

enum { FEWEST_IN_ARM = 5 }; /* with fewer, a subgroup has no standard error worth showing */

/* One arm's effects in the groups of one column. Arrays have a value for each group. */
typedef struct {
    const division *by;
    int64_t arm;
    double *y, *low, *high; /* for the plot; NAN where the rows are too few */
    const char **names, **details;

    int64_t tested; /* groups with an interval, which the next four are about */
    double *values, *variances, *degrees;
    double *shifts; /* tested x clusters; NULL if the rows are independent */
    double p_value, adjusted;
} comparison;

typedef struct {
    writer *out;
    scope whole;
    double joint_level; /* at which each interval is made for all to hold at once */
    arm_mean own, base;
    int64_t too_small;
    bool poor_overlap;
} dividing;

static ew_status begin(const dividing *work, comparison *made) {
    const ew_host *host = work->out->host;
    const ew_sampling *sample = &work->whole.by->people->sample;
    const int64_t count = made->by->count;
    made->y = EW_NEW(host, double, count *(6 + (sample->clusters ? sample->cluster_limit : 0)));
    made->names = EW_NEW(host, const char *, 2 * count);
    if (!made->y || !made->names)
        return EW_FAILED;
    made->low = made->y + count;
    made->high = made->low + count;
    made->values = made->high + count;
    made->variances = made->values + count;
    made->degrees = made->variances + count;
    made->shifts = sample->clusters ? made->degrees + count : NULL;
    made->details = made->names + count;
    return EW_OK;
}

static ew_status effect_within(dividing *work, scope group, int64_t arm, ew_estimate *effect) {
    EW_TRY(estimate_mean(work->out->host, group, 0, &work->base));
    EW_TRY(estimate_mean(work->out->host, group, arm, &work->own));
    *effect = difference_of(group, &work->own, &work->base);
    effect->treatment = work->out->schema->treatment_names[arm];
    return EW_OK;
}

static void keep_for_test(const dividing *work, ew_estimate effect, comparison *made) {
    const int64_t k = made->tested++, clusters = work->whole.by->people->sample.cluster_limit;
    made->values[k] = effect.value;
    made->variances[k] = effect.standard_error * effect.standard_error;
    made->degrees[k] = degrees_of_difference(&work->own, &work->base);
    for (int64_t c = 0; made->shifts && c < clusters; c++)
        made->shifts[k * clusters + c] = work->own.shifts[c] - work->base.shifts[c];
}

static ew_status give_group(dividing *work, int32_t number, comparison *made) {
    writer *out = work->out;
    scope group = {work->whole.by, work->whole.level, made->by->of_row, number};
    ew_estimate effect, joint;
    EW_TRY(effect_within(work, group, made->arm, &effect));
    const bool enough = work->own.rows >= FEWEST_IN_ARM && work->base.rows >= FEWEST_IN_ARM &&
                        !isnan(effect.standard_error);
    const double unit = enough ? effect_unit(out->schema) : NAN;
    made->y[number] = unit * effect.value;
    made->low[number] = unit * effect.low;
    made->high[number] = unit * effect.high;
    made->names[number] = words(out, "%s: %s", made->by->column, made->by->labels[number]);
    made->details[number] = words(out, "(%ld against %ld rows%s)", (long)work->own.rows,
                                  (long)work->base.rows, enough ? "" : ", too few to compare");
    work->too_small += !enough;
    if (!enough)
        return written(out);
    keep_for_test(work, effect, made);
    effect.p_value = tested_difference_of(group, &work->own, &work->base).p_value;
    group.level = work->joint_level;
    EW_TRY(effect_within(work, group, made->arm, &joint));
    effect.quantity = "effect";
    joint.quantity = "effect_simultaneous";
    effect.group = joint.group = group_words(out, made->by, number);
    EW_TRY(written(out));
    EW_TRY(out->output->estimate(out->output, &effect));
    return out->output->estimate(out->output, &joint);
}

static ew_status compare_groups(dividing *work, comparison *made) {
    const ew_host *host = work->out->host;
    EW_TRY(begin(work, made));
    for (int32_t group = 0; group < made->by->count; group++)
        EW_TRY(give_group(work, group, made));
    const int count = (int)made->tested;
    estimate_set set = {count, made->values, made->degrees,
                        EW_NEW(host, double, (made->tested * made->tested)), INFINITY};
    if (!set.covariance)
        return EW_FAILED;
    if (made->shifts && count > 0) {
        ew_estimate overall;
        EW_TRY(effect_within(work, work->whole, made->arm, &overall));
        set.shared_degrees = degrees_of_difference(&work->own, &work->base);
        ew_covariance_matrix(&work->whole.by->people->sample, made->shifts, count, set.covariance);
    }
    for (int k = 0; k < count; k++)
        set.covariance[k * (set.count + 1)] = made->variances[k];
    return test_equality(host, &set, &made->p_value);
}

static ew_status state_test(const dividing *work, const comparison *made, bool is_one_of_many) {
    writer *out = work->out;
    const char *effect = out->schema->treatment_count > 2
                             ? words(out, "The effect of '%s'", arm_words(out, made->arm))
                             : "The effect";
    ew_finding found = {.section = SUBGROUPS_SECTION};
    if (isnan(made->p_value)) {
        found.text = words(out, "%s cannot be compared across '%s': %s.", effect, made->by->column,
                           made->tested < 2 ? "fewer than two of its groups have enough rows"
                                            : "the clusters are too few for so many groups");
        return give_finding(out, found);
    }
    ew_estimate test = {sizeof test,
                        .quantity = "heterogeneity_p",
                        .treatment = out->schema->treatment_names[made->arm],
                        .group = made->by->column,
                        .value = made->p_value,
                        NAN,
                        NAN,
                        NAN};
    EW_TRY(out->output->estimate(out->output, &test));
    test.quantity = "heterogeneity_p_adjusted";
    test.value = made->adjusted;
    EW_TRY(out->output->estimate(out->output, &test));
    const char *allowance = is_one_of_many ? words(out, "; %s, allowing for the other tests",
                                                   p_words(out, made->adjusted))
                                           : "";
    found.text =
        words(out, "%s %s by '%s' (%s%s).", effect,
              made->adjusted < 1 - work->whole.level ? "differs" : "is not shown to differ",
              made->by->column, p_words(out, made->p_value), allowance);
    if (work->poor_overlap)
        found.text = "Overlap is poor, so these effects are unreliable too.";
    return made->arm <= MOST_PLOTTED_ARMS ? give_finding(out, found) : written(out);
}

static ew_status plot_groups(writer *out, const comparison *made) {
    const ew_series series[] = {{sizeof(ew_series), 0, made->by->column, made->by->count, NULL,
                                 made->y, made->low, made->high, made->names, made->details}};
    const char *arm = arm_words(out, made->arm);
    return give_plot(
        out,
        (ew_plot){
            .kind = EW_PLOT_LIST,
            .section = SUBGROUPS_SECTION,
            .title = words(out, "%s against %s, by %s", arm, arm_words(out, 0), made->by->column),
            .y_label = effect_unit(out->schema) == 1 ? "effect" : "effect, in points",
            .caption = words(out,
                             "Each interval holds on its own. Those of effect_simultaneous, in "
                             "%s, hold for all subgroups at once.",
                             ew_as_found(out->host, "estimates.csv")),
            EW_SERIES(series)});
}

ew_status give_subgroups(writer *out, scope whole, ew_texts columns, bool poor_overlap) {
    const int64_t effects = out->schema->treatment_count - 1, count = columns.count * effects;
    division *divisions = EW_NEW(out->host, division, columns.count);
    comparison *all = EW_NEW(out->host, comparison, count);
    double *p_values = EW_NEW(out->host, double, count);
    if (!divisions || !all || !p_values)
        return EW_FAILED;
    int64_t groups = 0;
    for (int64_t c = 0; c < columns.count; c++) {
        EW_TRY(divide_rows(out, &whole.by->people->rows, columns.items[c], MOST_NAMED_LEVELS,
                           &divisions[c]));
        groups += divisions[c].count;
    }
    /* Sidak's allowance holds for normal estimates, however they are correlated. */
    dividing work = {out, whole, .joint_level = pow(whole.level, 1 / fmax(groups * effects, 1)),
                     .poor_overlap = poor_overlap};
    for (int64_t k = 0; k < count; k++) {
        all[k] = (comparison){&divisions[k % columns.count], .arm = 1 + k / columns.count};
        EW_TRY(compare_groups(&work, &all[k]));
        p_values[k] = all[k].p_value;
    }
    EW_TRY(adjust_for_many(out->host, p_values, count));
    for (int64_t k = 0; k < count; k++) {
        all[k].adjusted = p_values[k];
        EW_TRY(state_test(&work, &all[k], count > 1));
        if (all[k].arm <= MOST_PLOTTED_ARMS)
            EW_TRY(plot_groups(out, &all[k]));
    }
    if (work.too_small > 0)
        ew_log(out->host, EW_LOG_NOTE,
               "%ld of %ld subgroups have no estimate: each needs %d rows%s in both arms; the "
               "report lists them",
               (long)work.too_small, (long)(groups * effects), FEWEST_IN_ARM,
               whole.by->people->sample.clusters ? " and two clusters" : "");
    return EW_OK;
}

enum { MOST_PAIRED_ARMS = 10 }; /* with more, each is compared with the control alone */

ew_status give_contrasts(writer *out, scope whole, const arm_mean *means, const char *method) {
    const int64_t arms = out->schema->treatment_count;
    const char *const *names = out->schema->treatment_names;
    for (int64_t base = 1; arms <= MOST_PAIRED_ARMS && base < arms; base++)
        for (int64_t arm = base + 1; arm < arms; arm++) {
            ew_estimate contrast = tested_difference_of(whole, means + arm, means + base);
            contrast.treatment = words(out, "%s vs %s", names[arm], names[base]);
            contrast.method = method;
            if (!isnan(contrast.value))
                EW_TRY(give_quantity(out, "contrast", contrast));
        }
    return EW_OK;
}
