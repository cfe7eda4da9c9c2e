#include "analysis/subgroups.h"

#include "analysis/figures.h"
#include "analysis/ranking.h"
#include "base/json.h"
#include "base/scope.h"
#include <elsewise/sdk/statistics.h>

#include <math.h>
#include <string.h>

/* A subgroup with fewer rows than this in some arm has no standard error worth showing. */
enum { MOST_LEVELS = 6, FEWEST_IN_ARM = 5 };

typedef struct {
    const ew_host *host;
    const scored_split *scored;
    const ew_rows *rows;
    int64_t missing; /* the feature that marks a value as filled in, or -1 */
    double *values;  /* room for one a row */
    json_t *groups;
} division;

/* NAN where the value was filled in. */
static double value_at(const division *work, int64_t row, int64_t feature) {
    const ew_schema *schema = work->rows->schema;
    const float *values = work->rows->covariates + row * schema->feature_count;
    const bool filled = work->missing >= 0 && feature != work->missing && values[work->missing];
    return filled ? NAN : values[feature] + ew_feature_at(schema, feature)->origin;
}

static ew_sample_mean mean_effect(const division *work, const bool *member, const double *table,
                                  int64_t arm) {
    for (int64_t i = 0; i < work->rows->count; i++)
        work->values[i] = member[i] ? effect_in(table, work->scored->estimated.asked, i, arm) : NAN;
    return ew_mean_of(work->values, work->rows->count);
}

/* The rows whose feature is from `low` to `high`. */
static void add_group(const division *work, const char *label, int64_t feature, double low,
                      double high) {
    const int64_t arms = work->scored->estimated.asked;
    bool *member = NEW(work->host, bool, work->rows->count);
    int64_t *in_arm = NEW(work->host, int64_t, arms), size = 0;
    for (int64_t i = 0; i < work->rows->count; i++) {
        member[i] = value_at(work, i, feature) >= low && value_at(work, i, feature) <= high;
        in_arm[work->rows->treatments[i]] += member[i];
        size += member[i];
    }
    if (size == 0)
        return;
    json_t *effects = json_array();
    for (int64_t arm = 1; arm < arms && arm <= MOST_PLOTTED_EFFECTS; arm++) {
        const double predicted = mean_effect(work, member, work->scored->estimated.mean, arm).mean;
        const ew_sample_mean robust = mean_effect(work, member, work->scored->robust_scores, arm);
        const bool enough = in_arm[0] >= FEWEST_IN_ARM && in_arm[arm] >= FEWEST_IN_ARM;
        json_array_append_new(effects,
                              json_pack("{so so so}", "predicted", figure(predicted), "aipw",
                                        figure(enough ? robust.mean : NAN), "standard_error",
                                        figure(enough ? robust.standard_error : NAN)));
    }
    json_array_append_new(work->groups, json_pack("{so sI so}", "label", json_text(label), "rows",
                                                  (json_int_t)size, "effects", effects));
}

/* Equal values stay together, so a flag has two parts. */
static void divide_number(const division *work, int64_t feature) {
    double *sorted = NEW(work->host, double, work->rows->count);
    int64_t count = 0;
    for (int64_t i = 0; i < work->rows->count; i++)
        if (!isnan(sorted[count] = value_at(work, i, feature)))
            count++;
    ew_sort_numbers(sorted, count);
    /* A number with an origin is large beside its spread, as a time is. */
    const int digits = ew_feature_at(work->rows->schema, feature)->origin != 0 ? 13 : 6;
    for (int64_t first = 0, parts = 3, end; first < count; first = end, parts--) {
        end = first + (count - first + parts - 1) / parts;
        const bool reaches_top = parts > 1 && sorted[end - 1] == sorted[count - 1];
        if (reaches_top && sorted[first] < sorted[count - 1])
            while (sorted[end - 1] == sorted[count - 1])
                end--;
        while (end < count && sorted[end] == sorted[end - 1])
            end++;
        const double low = sorted[first], high = sorted[end - 1];
        add_group(work,
                  low == high ? scope_format(work->host, "%.*g", digits, low)
                              : scope_format(work->host, "%.*g to %.*g", digits, low, digits, high),
                  feature, low, high);
    }
}

static void divide_levels(const division *work, ranked_row *levels, int64_t count) {
    for (int64_t k = 0; k < count; k++)
        for (int64_t i = 0; i < work->rows->count; i++)
            levels[k].key += value_at(work, i, levels[k].row) == 1;
    sort_ranked(levels, count);
    for (int64_t k = 0; k < count && k < MOST_LEVELS; k++)
        add_group(work, ew_feature_at(work->rows->schema, levels[k].row)->level, levels[k].row, 1,
                  1);
}

json_t *describe_subgroups(const ew_host *host, const scored_split *scored, const char *column) {
    const ew_host *scope = scope_open(host);
    const ew_rows *rows = scored->split->rows;
    division work = {scope, scored, rows, -1, NEW(scope, double, rows->count), json_array()};
    ranked_row *levels = NEW(scope, ranked_row, rows->schema->feature_count);
    int64_t level_count = 0, number = -1;
    for (int64_t j = 0; j < rows->schema->feature_count; j++) {
        const ew_feature *feature = ew_feature_at(rows->schema, j);
        if (strcmp(feature->column, column) != 0)
            continue;
        if (feature->kind == EW_FEATURE_LEVEL)
            levels[level_count++].row = j;
        else
            *(feature->kind == EW_FEATURE_MISSING ? &work.missing : &number) = j;
    }
    if (number >= 0)
        divide_number(&work, number);
    divide_levels(&work, levels, level_count);
    if (work.missing >= 0)
        add_group(&work, "missing", work.missing, 1, 1);
    scope_close(scope);
    return work.groups;
}
