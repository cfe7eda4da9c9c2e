/* Each flag's average effect in a bundle, as the evaluated model has it: the mean over people of
 *
 *     outcome(their own bundle with the flag) - outcome(their own bundle without it)
 *
 * The interval joins the spread of that mean over the model's draws with that of sampling people.
 */
#include "wording.h"

#include <elsewise/sdk/inference.h>
#include <elsewise/sdk/random.h>
#include <elsewise/sdk/statistics.h>
#include <elsewise/speech.h>
#include <float.h>
#include <math.h>

/* People times bundles that the model is asked about, in all and at once. */
enum { MOST_CELLS = 8000, BLOCK_CELLS = 500 };

/* A flag that fewer training rows have, or lack, gets no estimate. */
enum { LEAST_ROWS = 10 };

typedef struct {
    const ew_judged *model;
    ew_rows people;
    int64_t flags, block_rows;
    double *by_draw;   /* blocks x flags x draws: weighted sums of effects */
    double *by_person; /* flags x people */
} averaging;

/* Each person is asked about their own bundle with each flag flipped in turn, and last as it is. */
static ew_status ask_block(const ew_host *host, void *context, int64_t block) {
    const averaging *job = context;
    const int64_t flags = job->flags, count = job->model->draws, first = block * job->block_rows;
    const ew_rows people =
        ew_rows_slice(&job->people, first, fmin(job->block_rows, job->people.count - first));
    const int64_t cells = people.count * (flags + 1);
    int32_t *bundles = EW_NEW(host, int32_t, (cells * flags));
    double *means = EW_NEW(host, double, (2 * cells * count));
    if (!bundles || !means)
        return EW_FAILED;
    for (int64_t cell = 0; cell < cells; cell++)
        for (int64_t k = 0; k < flags; k++)
            bundles[cell * flags + k] =
                people.treatments[cell / (flags + 1) * flags + k] ^ (k == cell % (flags + 1));
    const ew_draws draws = {.size = sizeof draws, .mean = means, .noise = means + cells * count};
    EW_TRY(job->model->ask(host, job->model, &people, flags + 1, bundles, &draws));

    for (int64_t row = 0; row < people.count; row++) {
        const double *flipped = means + row * (flags + 1) * count, *own = flipped + flags * count;
        for (int64_t k = 0; k < flags; k++)
            for (int64_t j = 0; j < count; j++) {
                const double sign = people.treatments[row * flags + k] ? -1 : 1;
                const double effect = sign * (flipped[k * count + j] - own[j]);
                job->by_draw[(block * flags + k) * count + j] +=
                    ew_weight_of(&people, row) * effect;
                job->by_person[k * job->people.count + first + row] += effect / count;
            }
    }
    host->release(host, means);
    host->release(host, bundles);
    return EW_OK;
}

/* Spoils the first block's sums. */
static ew_estimate average_effect(const averaging *job, const ew_sampling *sample, int64_t blocks,
                                  int64_t k, double level) {
    const ew_rows *people = &job->people;
    const int64_t count = job->model->draws;
    const ew_estimated_mean mean = ew_weighted_mean(sample, job->by_person + k * people->count);
    ew_estimate effect = {sizeof effect,
                          .quantity = "flag_effect",
                          .treatment = people->schema->treatment_names[k],
                          .value = mean.value,
                          .standard_error = NAN,
                          .low = NAN,
                          .high = NAN};
    if (count == 1)
        return effect;
    double total = 0, *draws = job->by_draw + k * count;
    for (int64_t row = 0; row < people->count; row++)
        total += ew_weight_of(people, row);
    for (int64_t j = 0; j < count; j++) {
        for (int64_t block = 1; block < blocks; block++)
            draws[j] += draws[block * job->flags * count + j];
        draws[j] /= total;
    }
    const double of_model = ew_mean_of(draws, count).standard_error * sqrt(count);
    effect.standard_error = hypot(of_model, mean.standard_error);
    const double half = ew_student_half_width(level, count - 1) * effect.standard_error;
    effect.low = mean.value - half;
    effect.high = mean.value + half;
    if (effect.standard_error > 0)
        effect.p_value =
            fmax(ew_f_tail(pow(mean.value / effect.standard_error, 2), 1, count - 1), DBL_MIN);
    return effect;
}

static int is_seen_both_ways(const ew_rows *rows, int64_t k) {
    int64_t with = 0;
    for (int64_t row = 0; row < rows->count; row++)
        with += rows->treatments[row * rows->schema->treatment_count + k];
    return with >= LEAST_ROWS && rows->count - with >= LEAST_ROWS;
}

static const char *outcome_words(writer *out) {
    const ew_schema *schema = out->schema;
    return schema->outcome_kind == EW_OUTCOME_BINARY
               ? words(out, "the chance of %s = %s", schema->outcome_column,
                       schema->outcome_positive ? schema->outcome_positive : "1")
               : schema->outcome_column;
}

/* As in "Of the 6 flags, 3 raise spend on average, 1 lowers it, and 2 have no clear effect." */
static const char *count_directions(writer *out, const ew_estimate *effects, int64_t count) {
    long up = 0, down = 0;
    for (const ew_estimate *effect = effects; effect < effects + count; effect++) {
        up += effect->low > 0;
        down += effect->high < 0;
    }
    const long unclear = count - up - down;
    if (unclear == count)
        return words(out, "No flag has a clear effect on %s.", outcome_words(out));
    if (up == out->schema->treatment_count || down == out->schema->treatment_count)
        return words(out, "Every flag %s %s on average.", up ? "raises" : "lowers",
                     outcome_words(out));
    const char *said =
        words(out, "Of the %ld flags%s, %ld %s%s %s on average", (long)count,
              count < out->schema->treatment_count ? " that can be judged" : "", up ? up : down,
              up ? "raise" : "lower", (up ? up : down) == 1 ? "s" : "", outcome_words(out));
    if (up && down)
        said = words(out, "%s, %s%ld lower%s it", said, unclear ? "" : "and ", down,
                     down == 1 ? "s" : "");
    if (unclear)
        said = words(out, "%s, and %ld %s no clear effect", said, unclear,
                     unclear == 1 ? "has" : "have");
    return words(out, "%s.", said);
}

static ew_status give_answer(writer *out, const ew_question *question, const ew_estimate *effects,
                             int64_t count) {
    const double sign = out->schema->lower_is_better ? -1 : 1;
    const ew_estimate *best = effects;
    for (const ew_estimate *effect = effects; effect < effects + count; effect++)
        best = sign * effect->value > sign * best->value ? effect : best;
    const char *model = question->model->label;
    ew_finding lead = {.topic = EW_TOPIC_LEAD, .section = FLAGS_SECTION};
    if (isnan(best->low)) {
        lead.headline = words(out, "The best flag for %s appears to be %s.", outcome_words(out),
                              best->treatment);
        lead.text = words(out,
                          "The model '%s' gives no intervals, so chance may explain any of its "
                          "estimates. The sampler bootstrap adds them.",
                          model);
    } else {
        lead.headline = count_directions(out, effects, count);
        lead.text = words(out, "By the model '%s', the %s effect is that of %s: %s.", model,
                          sign > 0 ? "highest" : "lowest", best->treatment,
                          effect_with_interval(out, *best, question->level));
    }
    EW_TRY(give_finding(out, lead));
    const char *factual =
        words(out, " Add %s for people whose past bundle and outcome are in the %s.",
              ew_either(out->host, "--factual", "`factual`"), ew_rows_holder(out->host));
    const char *advice = words(
        out, "For a list with each person's best bundle, %s what a flag costs.%s",
        ew_either(
            out->host,
            "run: elsewise predict RESULTS PEOPLE.csv --best --most 3 --cost C, where C is",
            "call `predict` with `best`, with `most` as a limit on the flags, and with `cost` as"),
        question->model->abilities & EW_MODEL_FACTUAL ? factual : "");
    return give_finding(out, (ew_finding){.topic = EW_TOPIC_WHOM, .text = advice});
}

static ew_status give_effects(writer *out, const ew_question *question, const averaging *job,
                              int64_t blocks) {
    const int64_t flags = job->flags;
    double *values = EW_NEW(out->host, double, 3 * flags);
    const char **details = EW_NEW(out->host, const char *, flags);
    ew_estimate *effects = EW_NEW(out->host, ew_estimate, flags);
    ew_sampling sample;
    EW_TRY(values && details && effects ? ew_sampling_of(out->host, &job->people, &sample)
                                        : EW_FAILED);
    const double unit = effect_unit(out->schema);
    int64_t count = 0;
    for (int64_t k = 0; k < flags; k++) {
        const ew_estimate effect = average_effect(job, &sample, blocks, k, question->level);
        const int seen = is_seen_both_ways(job->model->data->train->rows, k);
        values[k] = seen ? unit * effect.value : NAN;
        values[flags + k] = seen ? unit * effect.low : NAN;
        values[2 * flags + k] = seen ? unit * effect.high : NAN;
        details[k] = !seen                ? "too few rows have it, or lack it"
                     : effect.p_value > 0 ? p_words(out, effect.p_value)
                                          : "";
        if (seen) {
            EW_TRY(out->output->estimate(out->output, &effect));
            effects[count++] = effect;
        }
    }
    if (count > 0)
        EW_TRY(give_answer(out, question, effects, count));
    const int intervals = job->model->draws > 1;
    const ew_series series[] = {{sizeof *series, EW_MARK_DOTS, .count = flags, .y = values,
                                 .low = intervals ? values + flags : NULL,
                                 .high = intervals ? values + 2 * flags : NULL,
                                 .names = out->schema->treatment_names, .details = details}};
    const char *caption =
        words(out,
              "What each flag adds on average, when people's other flags stay as they were.%s It "
              "is the model's own account, and no better than that model.",
              intervals ? words(out, " Lines are %g%% intervals.", 100 * question->level) : "");
    return give_plot(out,
                     (ew_plot){.kind = EW_PLOT_LIST,
                               .section = FLAGS_SECTION,
                               .title = "Average effect of each flag",
                               .x_label = "flag",
                               .y_label = unit > 1 ? "effect, in percentage points" : "effect",
                               .caption = caption,
                               EW_SERIES(series),
                               .style = EW_PLOT_SHOWS_ZERO | EW_PLOT_EACH_MODEL | EW_PLOT_LEADS});
}

static ew_status estimate(const ew_host *host, const void *settings, const ew_question *question,
                          const ew_output *output) {
    (void)settings;
    const ew_rows *rows = question->model->data->train->rows;
    if (rows->schema->treatment_kind != EW_TREATMENT_BUNDLE)
        return EW_OK;
    const int64_t flags = rows->schema->treatment_count;
    averaging job = {question->model, .flags = flags, .block_rows = 1 + BLOCK_CELLS / (flags + 1)};
    const int64_t count = fmin(rows->count, 2 + MOST_CELLS / (flags + 1.0));
    const int64_t blocks = (count + job.block_rows - 1) / job.block_rows;
    int64_t *order = EW_NEW(host, int64_t, rows->count);
    job.by_draw = EW_NEW(host, double, (blocks * flags * job.model->draws));
    job.by_person = EW_NEW(host, double, (count * flags));
    if (!order || !job.by_draw || !job.by_person)
        return EW_FAILED;
    ew_random random = ew_random_from(question->seed);
    ew_random_order(&random, order, rows->count);
    EW_TRY(ew_rows_select(host, rows, order, count, &job.people));
    EW_TRY(host->parallel(host, blocks, ask_block, &job));
    writer out = {host, rows->schema, .output = output};
    return give_effects(&out, question, &job, blocks);
}

static const ew_estimator vtable = {
    .size = sizeof vtable, .traits = EW_ESTIMATOR_NEEDS_MODEL, .estimate = estimate};

EW_PLUGIN(.kind = EW_KIND_ESTIMATOR, .name = "flags",
          .summary = "Each flag's average effect in a bundle, as a model has it", .vtable = &vtable)
