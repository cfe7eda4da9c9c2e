/* Augmented inverse propensity weighting: an arm's average effect is the mean difference between
 * its doubly robust scores and the control's. */
#include "scores.h"
#include "wording.h"

#include <math.h>

typedef struct {
    writer out;
    const ew_question *question;
    robust_scores scores;
    sampling sample;
    measured *observed; /* each arm's own outcomes, unadjusted */
    double *column;     /* room for two values a row */
} analysis;

static ew_status give_estimate(const analysis *work, measured mean, ew_estimate names) {
    const double bound = work->out.schema->outcome_kind == EW_OUTCOME_BINARY ? 1 : INFINITY;
    ew_estimate given = interval_of(mean, work->question->level);
    given.quantity = names.quantity;
    given.treatment = names.treatment;
    given.method = names.method;
    given.value = fmax(fmin(given.value, bound), -bound);
    if (!isnan(given.low)) {
        given.low = fmax(fmin(given.low, bound), -bound);
        given.high = fmax(fmin(given.high, bound), -bound);
    }
    return work->out.output->estimate(work->out.output, &given);
}

static void keep_arm(const ew_rows *rows, int64_t arm, double *outcomes) {
    for (int64_t i = 0; i < rows->count; i++)
        outcomes[i] = rows->treatments[i] == arm ? rows->outcomes[i] : NAN;
}

static ew_status compare_with_control(const analysis *work, int64_t arm) {
    const ew_rows *rows = work->question->rows;
    const arm_weights *arms = work->scores.arms;
    const char *name = rows->schema->treatment_names[arm];
    for (int64_t i = 0; i < rows->count; i++)
        work->column[i] = effect_in(work->scores.values, rows->schema->treatment_count, i, arm);
    measured effect = weighted_mean(&work->sample, work->column);
    effect.degrees =
        fmin(effect.degrees, fmin(arms[arm].effective_rows, arms[0].effective_rows) - 1);
    EW_TRY(give_estimate(
        work, effect,
        (ew_estimate){.quantity = "effect", .treatment = name, .method = "Doubly robust (AIPW)"}));

    const measured treated = work->observed[arm], control = work->observed[0];
    keep_arm(rows, arm, work->column);
    keep_arm(rows, 0, work->column + rows->count);
    const double variance =
        pow(treated.standard_error, 2) + pow(control.standard_error, 2) -
        2 * covariance_of_means(&work->sample, work->column, work->column + rows->count);
    return give_estimate(work,
                         (measured){treated.value - control.value, sqrt(fabs(variance)),
                                    .degrees = fmin(treated.degrees, control.degrees)},
                         (ew_estimate){.quantity = "difference_in_means",
                                       .treatment = name,
                                       .method = "Difference in means (not adjusted)"});
}

static ew_status tabulate_arms(analysis *work, int64_t clipped) {
    writer *out = &work->out;
    const int64_t arms = out->schema->treatment_count;
    const char **names = EW_NEW(out->host, const char *, 2 * arms);
    double *cells = EW_NEW(out->host, double, 4 * arms);
    if (!names || !cells)
        return EW_FAILED;
    for (int64_t arm = 0; arm < arms; arm++) {
        names[arm] = arm_words(out, arm);
        names[arms + arm] = arm ? "" : "control";
        cells[arm] = work->scores.arms[arm].rows;
        cells[arms + arm] = round(work->scores.arms[arm].effective_rows);
        cells[2 * arms + arm] = work->scores.arms[arm].clipped;
        cells[3 * arms + arm] = work->observed[arm].value;
    }
    const ew_series columns[] = {
        {sizeof(ew_series), 0, "rows", arms, .y = cells, .names = names, .details = names + arms},
        {sizeof(ew_series), 0, "effective rows", arms, .y = cells + arms},
        {sizeof(ew_series), 0, "clipped", arms, .y = cells + 2 * arms},
        {sizeof(ew_series), 0, "mean outcome", arms, .y = cells + 3 * arms}};
    const char *caption = words(out,
                                "AIPW weights each row by one over its propensity. Uneven weights "
                                "leave an arm worth fewer effective rows. In all, %ld propensities "
                                "were so small that they were clipped.",
                                (long)clipped);
    return give_plot(out, (ew_plot){.kind = EW_PLOT_TABLE,
                                    .section = OVERLAP_SECTION,
                                    .title = "The arms",
                                    .x_label = "arm",
                                    .caption = caption,
                                    EW_SERIES(columns)});
}

static ew_status annotate(analysis *work, int64_t clipped) {
    writer *out = &work->out;
    const char *arms = "";
    for (int64_t arm = 0; arm < out->schema->treatment_count; arm++) {
        const arm_weights *own = &work->scores.arms[arm];
        arms = words(out,
                     "%s%s{\"treatment\": %s, \"rows\": %ld, \"effective_rows\": %s, "
                     "\"clipped\": %ld, \"observed_mean\": %s}",
                     arms, arm ? ", " : "", json_string_of(out, out->schema->treatment_names[arm]),
                     (long)own->rows, json_number_of(out, own->effective_rows), (long)own->clipped,
                     json_number_of(out, work->observed[arm].value));
    }
    const char *json = words(out, "{\"aipw\": {\"folds\": %ld, \"clipped\": %ld, \"arms\": [%s]}}",
                             (long)work->scores.fold_count, (long)clipped, arms);
    EW_TRY(written(out));
    return out->output->annotate(out->output, json);
}

static ew_status estimate(const ew_host *host, const void *settings, const ew_question *question,
                          const ew_output *output) {
    (void)settings;
    const ew_rows *rows = question->rows;
    const int64_t arms = rows->schema->treatment_count;
    analysis work = {.out = {host, rows->schema, .output = output}, .question = question};
    EW_TRY(score_rows(host, question, &work.scores));
    if (work.scores.fold_count == 0)
        return EW_OK;
    work.observed = EW_NEW(host, measured, arms);
    work.column = EW_NEW(host, double, 2 * rows->count);
    if (!work.observed || !work.column)
        return EW_FAILED;

    EW_TRY(sampling_of(host, rows, &work.sample));
    int64_t clipped = 0;
    for (int64_t arm = 0; arm < arms; arm++) {
        keep_arm(rows, arm, work.column);
        work.observed[arm] = weighted_mean(&work.sample, work.column);
        clipped += work.scores.arms[arm].clipped;
    }
    for (int64_t arm = 1; arm < arms; arm++)
        EW_TRY(compare_with_control(&work, arm));

    if (clipped > 0)
        ew_log(host, EW_LOG_NOTE, "AIPW clipped %ld very small propensit%s among %ld rows",
               (long)clipped, clipped == 1 ? "y" : "ies", (long)rows->count);
    EW_TRY(give_finding(&work.out,
                        (ew_finding){.topic = EW_TOPIC_ANSWER,
                                     .text = "This is the doubly robust (AIPW) estimate over all "
                                             "rows. It adjusts for the covariates."}));
    EW_TRY(tabulate_arms(&work, clipped));
    return annotate(&work, clipped);
}

static const ew_estimator vtable = {.size = sizeof vtable,
                                    .traits = EW_ESTIMATOR_NEEDS_HELPERS | EW_ESTIMATOR_WEIGHTS |
                                              EW_ESTIMATOR_CLUSTERS,
                                    .estimate = estimate};

EW_PLUGIN(.kind = EW_KIND_ESTIMATOR, .name = "aipw",
          .summary = "Each arm's average effect, by cross-fitted doubly robust scores",
          .vtable = &vtable)
