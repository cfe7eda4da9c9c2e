/* Checks a model that learns from each person's own outcome, on held-out people of a bundle study.
 *
 * Shown an outcome, such a model explains it; shown nothing, it ignores what the bundle says about
 * the person. Neither is a forecast. So it is shown two made-up outcomes, and its expected outcome
 * follows them with some slope s. The outcome that it would leave unmoved is its forecast from
 * covariates and bundle, with the variance noise^2 / (1 - s). That is exact for a binary outcome
 * and for a normal forecast. */
#include "pattern.h"
#include "wording.h"

#include <elsewise/sdk/linear.h>
#include <elsewise/sdk/rows.h>
#include <elsewise/sdk/statistics.h>
#include <math.h>

enum {
    LEAST_ROWS = 100,
    MOST_ROWS = 1000,
    MOST_TRAINING_ROWS = 3000,
    BLOCK_ROWS = 128,
    ROUNDS = 2
};

/* With less of the variance left to noise, the slope is too near 1 to divide by. */
static const double least_noise_share = 0.03;

/* A fault must be this many standard errors from nothing, and also large enough to matter. */
static const double least_evidence = 3.5;
static const double worse_than_regression = 1.05, coverage_slack = 0.08, least_bias = 0.2;

static const double coverage_level = 0.9, coverage_half_width = 1.6449;

typedef struct {
    const ew_judged *model;
    ew_rows people;
    double *mean, *sd; /* of each forecast; `sd` is NAN where there is none */
} forecasts;

/* The expected outcome under each person's own bundle, had they shown `outcomes`. */
static ew_status explain(const ew_host *host, const ew_judged *model, ew_rows people,
                         const double *outcomes, double *means, double *noise) {
    const int64_t cells = people.count * model->draws;
    double *room = EW_NEW(host, double, 2 * cells);
    if (!room)
        return EW_FAILED;
    const ew_draws draws = {.size = sizeof draws, .mean = room, .noise = room + cells};
    people.outcomes = outcomes;
    EW_TRY(model->ask(host, model, &people, 1, people.treatments, &draws));
    for (int64_t row = 0; row < people.count; row++) {
        means[row] = ew_mean_of(draws.mean + row * model->draws, model->draws).mean;
        noise[row] = ew_mean_of(draws.noise + row * model->draws, model->draws).mean;
    }
    host->release(host, room);
    return EW_OK;
}

/* The made-up outcomes stand a standard deviation either side of the last round's forecast. */
static ew_status forecast_block(const ew_host *host, void *context, int64_t block) {
    const forecasts *job = context;
    const int64_t first = block * BLOCK_ROWS;
    const ew_rows people =
        ew_rows_slice(&job->people, first, fmin(BLOCK_ROWS, job->people.count - first));
    const int binary = people.schema->outcome_kind == EW_OUTCOME_BINARY;
    double *mean = job->mean + first, *sd = job->sd + first;
    double shown[2][BLOCK_ROWS], explained[2][BLOCK_ROWS], noise[BLOCK_ROWS];
    for (int round = binary; round < ROUNDS; round++) {
        for (int side = 0; side < 2; side++) {
            for (int64_t i = 0; i < people.count; i++)
                shown[side][i] = binary ? side : mean[i] + (2 * side - 1) * sd[i];
            EW_TRY(explain(host, job->model, people, shown[side], explained[side], noise));
        }
        for (int64_t i = 0; i < people.count; i++) {
            const double slope = (explained[1][i] - explained[0][i]) / (shown[1][i] - shown[0][i]);
            if (!(1 - slope > least_noise_share)) {
                sd[i] = round + 1 < ROUNDS ? sd[i] : NAN;
                continue;
            }
            mean[i] = shown[0][i] + (explained[0][i] - shown[0][i]) / (1 - slope);
            sd[i] = binary ? sqrt(fmax(mean[i] * (1 - mean[i]), 1e-3)) : noise[i] / sqrt(1 - slope);
            sd[i] = sd[i] > 0 || round + 1 == ROUNDS ? sd[i] : (shown[1][i] - shown[0][i]) / 2;
        }
    }
    return EW_OK;
}

static int64_t spaced_row(const ew_rows *rows, int64_t count, int64_t i) {
    return i * rows->count / count;
}

/* For up to `most` of the rows, evenly spaced. */
static ew_status forecast(const ew_host *host, const ew_judged *model, const ew_rows *rows,
                          int64_t most, forecasts *job) {
    const int64_t count = rows->count < most ? rows->count : most;
    int64_t *spaced = EW_NEW(host, int64_t, count);
    double *room = EW_NEW(host, double, 2 * count);
    if (!spaced || !room)
        return EW_FAILED;
    for (int64_t i = 0; i < count; i++)
        spaced[i] = spaced_row(rows, count, i);
    *job = (forecasts){model, .mean = room, .sd = room + count};
    EW_TRY(ew_rows_select(host, rows, spaced, count, &job->people));

    const ew_rows *training = job->model->data->train->rows;
    const ew_sample_mean outcome = ew_mean_of(training->outcomes, training->count);
    for (int64_t i = 0; i < job->people.count; i++) {
        job->mean[i] = outcome.mean;
        job->sd[i] = outcome.standard_error > 0 ? outcome.standard_error * sqrt(outcome.count) : 1;
    }
    return host->parallel(host, (job->people.count - 1) / BLOCK_ROWS + 1, forecast_block, job);
}

/* A regression on covariates and flags is no causal model, but is a fair forecast. */
static ew_status regress(const ew_host *host, const forecasts *job, double *means, double *noise) {
    const ew_linear_shape shape = {EW_LINEAR_ADDITIVE,
                                   job->people.schema->outcome_kind == EW_OUTCOME_BINARY, 1};
    const ew_rows bare = ew_rows_covariates(&job->people);
    const ew_query query = {sizeof query, .rows = &bare, .asked = 1,
                            .treatments = job->people.treatments, .draws = 1};
    void *state;
    EW_TRY(ew_linear_fit(host, shape, job->model->data->train->rows, &state));
    return ew_linear_predict(host, state, &query, &(ew_draws){sizeof(ew_draws), 0, means, noise});
}

typedef struct {
    double error, plain_error, coverage; /* the last is NAN for a binary outcome */
    double pattern;                      /* the evidence for one */
    const char *faults;                  /* sentences */
} verdict;

static double surprise(const forecasts *job, int64_t i) {
    return job->sd[i] > 0 ? (job->people.outcomes[i] - job->mean[i]) / job->sd[i] : NAN;
}

static void compare_errors(writer *out, const forecasts *job, const double *plain, double *work,
                           verdict *found) {
    double squares = 0;
    for (int64_t i = 0; i < job->people.count; i++) {
        const double own = pow(surprise(job, i) * job->sd[i], 2);
        work[i] = own - pow(job->people.outcomes[i] - plain[i], 2);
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
            isnan(surprise(job, i)) ? NAN : (double)(fabs(surprise(job, i)) < coverage_half_width);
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
                (group < flags ? bundle[group] : size == group - flags) ? surprise(job, i) : NAN;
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
            errors[count] = (forecast_error){job->mean[i], .surprise = surprise(job, i)};
            for (int64_t k = 0; k < flags; k++)
                errors[count].flags_set += job->people.treatments[i * flags + k];
            count += !isnan(errors[count].surprise);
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

static ew_status leave_unchecked(const writer *out, const char *reason) {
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
    double *plain = EW_NEW(host, double, 2 * count);
    if (!plain)
        return EW_FAILED;
    double *work = plain + count;
    int64_t usable = 0;
    for (int64_t i = 0; i < count; i++)
        usable += job.sd[i] > 0;
    if (usable < 0.9 * count)
        return leave_unchecked(&out, "It puts almost none of the outcome down to noise, so it can "
                                     "explain any outcome that it is shown.");

    verdict found = {.coverage = NAN, .faults = ""};
    EW_TRY(regress(host, &job, plain, work));
    compare_errors(&out, &job, plain, work, &found);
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
