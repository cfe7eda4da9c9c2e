/* Sets a model's mean effect beside the doubly robust one, in the parts into which a column divides
 * the held-out rows: its commonest levels, or the thirds of a number. */
#include "ranked.h"
#include "scores.h"
#include "wording.h"

#include <elsewise/sdk/statistics.h>
#include <math.h>
#include <string.h>

typedef struct {
    ew_texts columns;
} settings;

static const ew_option options[] = {
    {"columns", EW_TEXTS(settings, columns),
     .help = "The covariates to divide by; by default the three leading drivers"},
};

enum {
    MOST_DRIVERS = 3,
    MOST_LEVELS = 7,              /* the last takes in all the rarer ones */
    MOST_PARTS = MOST_LEVELS + 4, /* with a number's thirds, and its missing values */
    FEWEST_IN_ARM = 5,            /* with fewer, a part has no standard error worth showing */
};

typedef struct {
    const char *column;
    int64_t missing; /* the feature that marks a value as filled in, or -1 */
    int64_t count;
    const char *labels[MOST_PARTS];
    int8_t *parts; /* each row's, from 1; 0 for none */
} division;

typedef struct {
    writer out;
    const ew_rows *rows;
    double level;
    const double *predicted, *scores; /* rows x arms */
    double *values;                   /* room for one a row */
} checking;

/* NAN where the value was filled in. */
static double value_at(const checking *work, const division *by, int64_t row, int64_t feature) {
    const ew_schema *schema = work->rows->schema;
    const float *values = work->rows->covariates + row * schema->feature_count;
    const bool filled = by->missing >= 0 && feature != by->missing && values[by->missing];
    return filled ? NAN : values[feature] + ew_feature_at(schema, feature)->origin;
}

/* Puts the rows whose feature is from `low` to `high` in the latest part, or a new one if `label`
 * is given. */
static void add_rows(const checking *work, division *by, const char *label, int64_t feature,
                     double low, double high) {
    if (label)
        by->labels[by->count++] = label;
    for (int64_t i = 0; i < work->rows->count; i++)
        if (value_at(work, by, i, feature) >= low && value_at(work, by, i, feature) <= high)
            by->parts[i] = (int8_t)by->count;
}

/* Equal values stay together, so a flag has two parts. */
static void divide_number(checking *work, division *by, int64_t feature) {
    double *sorted = work->values;
    int64_t count = 0;
    for (int64_t i = 0; i < work->rows->count; i++)
        if (!isnan(sorted[count] = value_at(work, by, i, feature)))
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
        add_rows(work, by,
                 low == high ? words(&work->out, "%.*g", digits, low)
                             : words(&work->out, "%.*g to %.*g", digits, low, digits, high),
                 feature, low, high);
    }
}

static void divide_levels(checking *work, division *by, ranked *levels, int64_t count) {
    for (int64_t k = 0; k < count; k++)
        for (int64_t i = 0; i < work->rows->count; i++)
            levels[k].key += value_at(work, by, i, levels[k].index) == 1;
    sort_ranked(levels, count);
    while (count > 0 && levels[count - 1].key == 0)
        count--;
    for (int64_t k = 0; k < count; k++) {
        const char *label = ew_feature_at(work->rows->schema, levels[k].index)->level;
        if (k == MOST_LEVELS - 1 && count > MOST_LEVELS)
            label = words(&work->out, "the %ld rarer levels", (long)(count - k));
        add_rows(work, by, k < MOST_LEVELS ? label : NULL, levels[k].index, 1, 1);
    }
}

static ew_status divide(checking *work, const char *column, division *by) {
    const ew_schema *schema = work->rows->schema;
    *by = (division){column, -1, .parts = EW_NEW(work->out.host, int8_t, work->rows->count)};
    ranked *levels = EW_NEW(work->out.host, ranked, schema->feature_count);
    if (!by->parts || !levels)
        return EW_FAILED;
    int64_t level_count = 0, number = -1;
    for (int64_t j = 0; j < schema->feature_count; j++) {
        const ew_feature *feature = ew_feature_at(schema, j);
        if (strcmp(feature->column, column) != 0)
            continue;
        if (feature->kind == EW_FEATURE_LEVEL)
            levels[level_count++].index = j;
        else
            *(feature->kind == EW_FEATURE_MISSING ? &by->missing : &number) = j;
    }
    if (number >= 0)
        divide_number(work, by, number);
    divide_levels(work, by, levels, level_count);
    if (by->missing >= 0)
        add_rows(work, by, "missing", by->missing, 1, 1);
    return written(&work->out);
}

static ew_sample_mean mean_effect(const checking *work, const division *by, int64_t part,
                                  const double *table, int64_t arm) {
    const int64_t arms = work->rows->schema->treatment_count;
    for (int64_t i = 0; i < work->rows->count; i++)
        work->values[i] = by->parts[i] == part ? effect_in(table, arms, i, arm) : NAN;
    return ew_mean_of(work->values, work->rows->count);
}

static int64_t rows_in_arm(const checking *work, const division *by, int64_t part, int64_t arm) {
    int64_t count = 0;
    for (int64_t i = 0; i < work->rows->count; i++)
        count += by->parts[i] == part && work->rows->treatments[i] == arm;
    return count;
}

typedef struct {
    double y[MOST_PARTS], low[MOST_PARTS], high[MOST_PARTS];
    const char *names[MOST_PARTS], *details[MOST_PARTS];
} points;

/* Gives one arm's effect in each part, and draws them into `series`. */
static ew_status check_parts(checking *work, const division *by, int64_t arm, points *drawn,
                             ew_series *series) {
    writer *out = &work->out;
    const double unit = effect_unit(out->schema);
    *series = (ew_series){sizeof *series,           .label = by->column, .y = drawn->y,
                          .low = drawn->low,        .high = drawn->high, .names = drawn->names,
                          .details = drawn->details};
    for (int64_t part = 1; part <= by->count; part++) {
        const ew_sample_mean robust = mean_effect(work, by, part, work->scores, arm);
        const double predicted = mean_effect(work, by, part, work->predicted, arm).mean;
        if (robust.count == 0)
            continue;
        const bool enough = rows_in_arm(work, by, part, 0) >= FEWEST_IN_ARM &&
                            rows_in_arm(work, by, part, arm) >= FEWEST_IN_ARM;
        ew_estimate effect =
            normal_estimate(enough ? robust.mean : NAN, robust.standard_error, work->level);
        effect.quantity = "effect";
        effect.treatment = out->schema->treatment_names[arm];
        effect.group = words(out, "%s=%s", by->column, by->labels[part - 1]);

        const int64_t k = series->count++;
        drawn->y[k] = unit * effect.value;
        drawn->low[k] = unit * effect.low;
        drawn->high[k] = unit * effect.high;
        drawn->names[k] = words(out, "%s: %s", by->column, by->labels[part - 1]);
        drawn->details[k] = words(out, "(%ld row%s%s; the model says %s)", (long)robust.count,
                                  robust.count == 1 ? "" : "s", enough ? "" : ", too few to check",
                                  number_words(out, unit * predicted));
        EW_TRY(written(out));
        if (enough)
            EW_TRY(out->output->estimate(out->output, &effect));
    }
    return EW_OK;
}

static ew_status check_columns(checking *work, ew_texts columns) {
    writer *out = &work->out;
    division *divisions = EW_NEW(out->host, division, columns.count);
    points *drawn = EW_NEW(out->host, points, columns.count);
    ew_series *series = EW_NEW(out->host, ew_series, columns.count);
    work->values = EW_NEW(out->host, double, work->rows->count);
    if (!divisions || !drawn || !series || !work->values)
        return EW_FAILED;
    for (int64_t c = 0; c < columns.count; c++)
        EW_TRY(divide(work, columns.items[c], &divisions[c]));
    for (int64_t arm = 1; arm < out->schema->treatment_count; arm++) {
        for (int64_t c = 0; c < columns.count; c++)
            EW_TRY(check_parts(work, &divisions[c], arm, &drawn[c], &series[c]));
        const ew_plot plot = {.kind = EW_PLOT_LIST,
                              .section = DRIVERS_SECTION,
                              .title =
                                  words(out, "A check on held-out rows, by subgroup: %s against %s",
                                        arm_words(out, arm), arm_words(out, 0)),
                              .y_label = effect_unit(out->schema) == 1 ? "AIPW" : "AIPW, in points",
                              .series_count = columns.count,
                              .series = series,
                              .series_stride = sizeof *series};
        EW_TRY(arm <= MOST_PLOTTED_ARMS ? give_plot(out, plot) : written(out));
    }
    return EW_OK;
}

static ew_status estimate(const ew_host *host, const void *given, const ew_question *question,
                          const ew_output *output) {
    const ew_judged *model = question->model;
    const ew_texts chosen = ((const settings *)given)->columns;
    const char *leaders[MOST_DRIVERS];
    ew_texts drivers = {.items = leaders};
    for (int64_t e = 0; e < model->earlier_count && drivers.count < MOST_DRIVERS; e++)
        if (strcmp(model->earlier[e]->quantity, DRIVER_SHARE) == 0 && model->earlier[e]->group)
            leaders[drivers.count++] = model->earlier[e]->group;
    if (chosen.count > 0 && !model->splits[EW_OUT])
        ew_log(host, EW_LOG_NOTE, "'%s' has no held-out predictions, so it has no subgroups",
               model->label);
    robust_scores scores = {0};
    if (chosen.count + drivers.count > 0 && model->splits[EW_OUT])
        EW_TRY(score_rows(host, question, &scores));
    if (scores.fold_count == 0)
        return EW_OK;
    checking work = {.out = {host, question->rows->schema, .output = output},
                     .rows = model->data->test->rows,
                     .level = question->level,
                     .predicted = model->splits[EW_OUT]->means,
                     .scores = scores.held_out};
    return check_columns(&work, chosen.count > 0 ? chosen : drivers);
}

static ew_status validate(const ew_host *host, const void *given, const ew_data *data) {
    const ew_texts columns = ((const settings *)given)->columns;
    const ew_schema *schema = data->train->rows->schema;
    for (int64_t c = 0; c < columns.count; c++) {
        bool found = false;
        for (int64_t j = 0; j < schema->feature_count; j++)
            found |= strcmp(ew_feature_at(schema, j)->column, columns.items[c]) == 0;
        if (!found)
            return EW_REFUSE(host, "'columns' names '%s', which is not among the covariates",
                             columns.items[c]);
    }
    return EW_OK;
}

static const ew_estimator vtable = {.size = sizeof vtable,
                                    .traits = EW_ESTIMATOR_NEEDS_HELPERS | EW_ESTIMATOR_NEEDS_MODEL,
                                    .estimate = estimate,
                                    .validate = validate};

EW_PLUGIN(.kind = EW_KIND_ESTIMATOR, .name = "subgroups",
          .summary = "Checks a model's effects by subgroup, on held-out rows", .vtable = &vtable,
          EW_OPTIONS(settings, options))
