/* Sets a model's mean effect beside the doubly robust one, in the parts into which a column divides
 * the held-out rows: its commonest levels, or the thirds of a number. */
#include "groups.h"
#include "scores.h"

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
    MOST_PARTS = MOST_LEVELS + 2, /* with any other levels, and the missing values */
    FEWEST_IN_ARM = 5,            /* with fewer, a part has no standard error worth showing */
};

typedef struct {
    writer out;
    const ew_rows *rows;
    ew_sampling sample;
    double level;
    const double *predicted, *scores; /* rows x arms */
    double *values;                   /* room for one a row */
} checking;

static ew_estimated_mean mean_effect(const checking *work, const division *by, int64_t part,
                                     const double *table, int64_t arm) {
    const int64_t arms = work->rows->schema->treatment_count;
    for (int64_t i = 0; i < work->rows->count; i++)
        work->values[i] = by->of_row[i] == part ? effect_in(table, arms, i, arm) : NAN;
    return ew_weighted_mean(&work->sample, work->values);
}

/* The rows and clusters of one arm in a part. */
static ew_estimated_mean size_of_arm(const checking *work, const division *by, int64_t part,
                                     int64_t arm) {
    for (int64_t i = 0; i < work->rows->count; i++)
        work->values[i] = by->of_row[i] == part && work->rows->treatments[i] == arm ? 0 : NAN;
    return ew_weighted_mean(&work->sample, work->values);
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
    for (int64_t part = 0; part < by->count; part++) {
        ew_estimated_mean robust = mean_effect(work, by, part, work->scores, arm);
        const double predicted = mean_effect(work, by, part, work->predicted, arm).value;
        const ew_estimated_mean own = size_of_arm(work, by, part, arm),
                                base = size_of_arm(work, by, part, 0);
        const bool enough = own.rows >= FEWEST_IN_ARM && base.rows >= FEWEST_IN_ARM &&
                            own.clusters > 1 && base.clusters > 1;
        robust.value = enough ? robust.value : NAN;
        robust.degrees = fmin(robust.degrees, fmin(own.degrees, base.degrees));
        ew_estimate effect = ew_interval_of(robust, work->level);
        effect.quantity = "effect";
        effect.treatment = out->schema->treatment_names[arm];
        effect.group = group_words(out, by, part);

        const int64_t k = series->count++;
        drawn->y[k] = unit * effect.value;
        drawn->low[k] = unit * effect.low;
        drawn->high[k] = unit * effect.high;
        drawn->names[k] = words(out, "%s: %s", by->column, by->labels[part]);
        drawn->details[k] = words(out, "(%ld row%s%s; the model says %s)", (long)robust.rows,
                                  robust.rows == 1 ? "" : "s", enough ? "" : ", too few to check",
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
    EW_TRY(ew_sampling_of(out->host, work->rows, &work->sample));
    for (int64_t c = 0; c < columns.count; c++)
        EW_TRY(divide_rows(out, work->rows, columns.items[c], MOST_LEVELS, &divisions[c]));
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
    return validate_columns(host, data->train->rows->schema, "columns",
                            ((const settings *)given)->columns);
}

static const ew_estimator vtable = {.size = sizeof vtable,
                                    .traits = EW_ESTIMATOR_NEEDS_HELPERS |
                                              EW_ESTIMATOR_NEEDS_MODEL | EW_SAMPLING_TRAITS,
                                    .estimate = estimate,
                                    .validate = validate};

EW_PLUGIN(.kind = EW_KIND_ESTIMATOR, .name = "subgroups",
          .summary = "Checks a model's effects by subgroup, on held-out rows", .vtable = &vtable,
          EW_OPTIONS(settings, options))
