/* Checks a model that learns from each person's own outcome, by its forecasts for the people of a
 * bundle study. */
#include "forecast.h"
#include "pattern.h"
#include "wording.h"

#include <elsewise/sdk/statistics.h>
#include <math.h>

enum { LEAST_ROWS = 100, MOST_ROWS = 1000, MOST_TRAINING_ROWS = 3000 };

/* A fault must be this many standard errors from nothing, and also large enough to matter. */
static const double least_evidence = 3.5;
static const double worse_than_regression = 1.05, coverage_slack = 0.08, least_bias = 0.2;

static const double coverage_level = 0.9, coverage_half_width = 1.6449;

typedef struct {
    double error, plain_error, coverage; /* the last is NAN for a binary outcome */
    double pattern;                      /* the evidence for one */
    const char *faults;                  /* sentences */
} verdict;

static double z_score(const forecasts *job, int64_t i) {
    return job->sd[i] > 0 ? (job->people.outcomes[i] - job->mean[i]) / job->sd[i] : NAN;
}

static void compare_errors(writer *out, const forecasts *job, double *work, verdict *found) {
    double squares = 0;
    for (int64_t i = 0; i < job->people.count; i++) {
        const double own = pow(z_score(job, i) * job->sd[i], 2);
        work[i] = own - pow(job->people.outcomes[i] - job->plain[i], 2);
        squares += isnan(own) ? 0 : own;
    }
    const ew_sample_mean excess = ew_mean_of(work, job->people.count);
    found->error = sqrt(squares / excess.count);
    found->plain_error = sqrt(fmax(squares / excess.count - excess.mean, 0));
    if (found->error > worse_than_regression * found->plain_error &&
        excess.mean > least_evidence * excess.standard_error)
        found->faults = words(out, "%s It forecasts worse than a plain regression.", found->faults);
}

static void check_coverage(writer *out, const forecasts *job, double *work, verdict *found) {
    for (int64_t i = 0; i < job->people.count; i++)
        work[i] =
            isnan(z_score(job, i)) ? NAN : (double)(fabs(z_score(job, i)) < coverage_half_width);
    const ew_sample_mean held = ew_mean_of(work, job->people.count);
    const double chance = sqrt(coverage_level * (1 - coverage_level) / held.count);
    found->coverage = held.mean;
    if (coverage_level - held.mean > fmax(coverage_slack, least_evidence * chance))
        found->faults = words(out, "%s Its forecasts are too sure.", found->faults);
}

/* Groups are those with each flag, and then those with each number of flags. */
static void find_worst_bias(writer *out, const forecasts *job, double *work, verdict *found) {
    const int64_t flags = out->schema->treatment_count, least_group = 30;
    double strongest = least_evidence;
    const char *fault = "";
    for (int64_t group = 0; group <= 2 * flags; group++) {
        for (int64_t i = 0; i < job->people.count; i++) {
            const int32_t *bundle = job->people.treatments + i * flags;
            int64_t size = 0;
            for (int64_t k = 0; group >= flags && k < flags; k++)
                size += bundle[k];
            work[i] =
                (group < flags ? bundle[group] : size == group - flags) ? z_score(job, i) : NAN;
        }
        const ew_sample_mean bias = ew_mean_of(work, job->people.count);
        const double evidence = fabs(bias.mean) / fmax(bias.standard_error, 1 / sqrt(bias.count));
        if (bias.count < least_group || fabs(bias.mean) < least_bias || evidence < strongest)
            continue;
        strongest = evidence;
        fault = words(out, " Its forecasts are too %s for people with %s.",
                      bias.mean > 0 ? "low" : "high",
                      group < flags ? out->schema->treatment_names[group]
                                    : words(out, "%ld of the flags", (long)(group - flags)));
    }
    found->faults = words(out, "%s%s", found->faults, fault);
}

/* A wrong prior can move the effects far and the forecasts hardly at all, so this needs more rows
 * than were held out. A fit hides some of the pattern in its own rows, which errs towards passing.
 */
static ew_status check_pattern(const ew_host *host, const forecasts *held_out, verdict *found) {
    const ew_rows *training = held_out->model->data->train->rows;
    forecasts jobs[2] = {*held_out};
    EW_TRY(forecast(host, held_out->model, training, MOST_TRAINING_ROWS, &jobs[1]));
    forecast_error *errors = EW_NEW(host, forecast_error, MOST_ROWS + MOST_TRAINING_ROWS);
    if (!errors)
        return EW_FAILED;
    const int64_t flags = training->schema->treatment_count;
    int64_t count = 0;
    for (const forecasts *job = jobs; job < jobs + EW_COUNT(jobs); job++)
        for (int64_t i = 0; i < job->people.count; i++) {
            errors[count] = (forecast_error){job->mean[i], .z_score = z_score(job, i)};
            for (int64_t k = 0; k < flags; k++)
                errors[count].flags_set += job->people.treatments[i * flags + k];
            count += !isnan(errors[count].z_score);
        }
    return find_pattern(host, errors, count, training->schema->outcome_kind != EW_OUTCOME_BINARY,
                        &found->pattern);
}

static ew_status warn(writer *out, const char *headline, const char *text) {
    EW_TRY(written(out));
    ew_log(out->host, EW_LOG_WARNING, "%s %s Try another model, or transform the outcome", headline,
           text);
    return give_finding(out,
                        (ew_finding){.topic = EW_TOPIC_LIMITS, .headline = headline, .text = text});
}

static ew_status give_verdict(writer *out, const forecasts *job, const verdict *found) {
    const ew_metric metrics[] = {
        {sizeof *metrics, EW_OUT, "forecast_rmse", .value = found->error},
        {sizeof *metrics, EW_OUT, "forecast_coverage", .value = found->coverage},
        {sizeof *metrics, EW_OUT, "forecast_pattern", .value = found->pattern}};
    /* A model that cannot serve new people must not be ranked among those that can. */
    for (int64_t i = 0; job->model->splits[EW_OUT] && i < EW_COUNT(metrics); i++)
        EW_TRY(out->output->metric(out->output, &metrics[i]));
    const char *figures =
        words(out,
              "From the covariates and bundles of %ld held-out people, it forecast their outcomes "
              "with an "
              "error of %s, where a plain regression had %s.%s",
              (long)job->people.count, number_words(out, found->error),
              number_words(out, found->plain_error),
              isnan(found->coverage) ? ""
                                     : words(out, " Its 90%% ranges held %s of them.",
                                             share_words(out, found->coverage)));
    if (!*found->faults && found->pattern > least_evidence)
        return warn(out,
                    words(out, "Be wary of the effects from '%s': its errors follow a pattern.",
                          job->model->label),
                    words(out,
                          "%s But its errors depend on the forecast or on the number of flags, so "
                          "its form is wrong. That can move effects far more than forecasts.",
                          figures));
    if (!*found->faults)
        return give_finding(
            out, (ew_finding){.section = FLAGS_SECTION,
                              .headline = "The model passed its check on held-out people.",
                              .text = words(out,
                                            "%s That does not prove that it shares the credit "
                                            "rightly between flags and hidden confounders; only an "
                                            "experiment can.",
                                            figures)});
    const char *headline =
        words(out, "Do not trust the effects from '%s': it failed its check on held-out people.",
              job->model->label);
    return warn(out, headline, words(out, "%s%s", figures, found->faults));
}

/* Any other model's predictions are its forecasts. They are scored on the same people. */
static ew_status score_plain_model(const ew_predictions *made, const ew_output *output) {
    if (!made || !made->factual || made->split->rows->count < LEAST_ROWS)
        return EW_OK;
    const ew_rows *rows = made->split->rows;
    const int64_t count = rows->count < MOST_ROWS ? rows->count : MOST_ROWS;
    double squares = 0;
    for (int64_t i = 0; i < count; i++) {
        const int64_t row = spaced_row(rows, count, i);
        squares += pow(rows->outcomes[row] - made->factual[row], 2);
    }
    const ew_metric error = {sizeof error, EW_OUT, "forecast_rmse", .value = sqrt(squares / count)};
    return output->metric(output, &error);
}

static ew_status leave_unchecked(writer *out, const char *reason) {
    return give_finding(out,
                        (ew_finding){.section = FLAGS_SECTION,
                                     .headline = "The model was not checked on held-out people.",
                                     .text = reason});
}

static ew_status estimate(const ew_host *host, const void *settings, const ew_question *question,
                          const ew_output *output) {
    (void)settings;
    const ew_judged *model = question->model;
    const ew_split *test = model->data->test;
    writer out = {host, question->rows->schema, .output = output};
    if (out.schema->treatment_kind != EW_TREATMENT_BUNDLE)
        return EW_OK;
    if (!(model->abilities & EW_MODEL_FACTUAL))
        return score_plain_model(model->splits[EW_OUT], output);
    if (!test || test->rows->count < LEAST_ROWS)
        return leave_unchecked(&out,
                               words(&out, "That takes at least %d held-out rows.", LEAST_ROWS));

    forecasts job;
    EW_TRY(forecast(host, model, test->rows, MOST_ROWS, &job));
    const int64_t count = job.people.count;
    double *work = EW_NEW(host, double, count);
    if (!work)
        return EW_FAILED;
    int64_t usable = 0;
    for (int64_t i = 0; i < count; i++)
        usable += job.sd[i] > 0;
    if (usable < 0.9 * count)
        return leave_unchecked(&out, "It puts almost none of the outcome down to noise, so it can "
                                     "explain any outcome that it is shown.");

    verdict found = {.coverage = NAN, .faults = ""};
    compare_errors(&out, &job, work, &found);
    if (out.schema->outcome_kind != EW_OUTCOME_BINARY)
        check_coverage(&out, &job, work, &found);
    find_worst_bias(&out, &job, work, &found);
    EW_TRY(check_pattern(host, &job, &found));
    return give_verdict(&out, &job, &found);
}

static const ew_estimator vtable = {
    .size = sizeof vtable, .traits = EW_ESTIMATOR_NEEDS_MODEL, .estimate = estimate};

EW_PLUGIN(.kind = EW_KIND_ESTIMATOR, .name = "self_check",
          .summary = "Checks a model of hidden confounders on held-out people's outcomes",
          .vtable = &vtable)
