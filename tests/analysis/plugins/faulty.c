/* An estimator with the fault that ESTIMATOR_FAULT names. Without one it gives a little of
 * everything, for the report to show. */
#include <elsewise/estimator.h>
#include <elsewise/sdk/statistics.h>

#include <math.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Given NULL it must crash as it would for a user, and not be stopped by the sanitizer. */
__attribute__((noinline, no_sanitize("null"))) static double first_of(const double *values) {
    return values[0];
}

static bool has(const char *fault) {
    const char *chosen = getenv("ESTIMATOR_FAULT");
    return chosen && strcmp(chosen, fault) == 0;
}

static ew_status note_thread(const ew_host *host, void *context, int64_t index) {
    (void)host;
    usleep(20000);
    ((bool *)context)[index] = gettid() != getpid();
    return EW_OK;
}

/* What the answer should not depend on. */
static double disturbance(const ew_host *host, const ew_question *question) {
    static int calls;
    static uint64_t highest_seed;
    bool elsewhere[2] = {0};
    if (has("threads"))
        host->parallel(host, 2, note_thread, elsewhere);
    if (has("static state") && question->seed > highest_seed)
        highest_seed = question->seed;
    if (has("swallowed allocation") && !EW_NEW(host, char, 1))
        return 1;
    return (has("unrepeatable") ? calls++ : 0) + (elsewhere[0] || elsewhere[1]) +
           (double)highest_seed;
}

static ew_status describe(const ew_output *output) {
    const ew_finding found[] = {
        {sizeof(ew_finding), .headline = "<em>Mind</em>", .text = has("no text") ? NULL : "this."},
        {sizeof(ew_finding), EW_TOPIC_ASSUMPTION, .text = "The scales were level."},
        {sizeof(ew_finding), EW_TOPIC_WHOM, .text = "It works on Tuesdays."}};
    for (int64_t i = 0; i < EW_COUNT(found); i++)
        EW_TRY(output->finding(output, &found[i]));
    ew_series line[] = {
        {sizeof(ew_series), EW_MARK_LINE, "rising", 2, .y = (const double[]){41.5, 42.5}}};
    line->low = has("half a range") ? line->y : NULL;
    const ew_plot plot = {sizeof plot, .title = "A line of its own", EW_SERIES(line)};
    EW_TRY(output->plot(output, &plot));
    const ew_estimate drawn = {sizeof drawn,  .quantity = "drawn_already",
                               .value = 42.5, .standard_error = NAN,
                               .low = NAN,    .high = NAN};
    EW_TRY(output->estimate(output, &drawn));
    if (has("ignored error"))
        output->annotate(output, "[]");
    if (has("metric"))
        EW_TRY(
            output->metric(output, &(ew_metric){sizeof(ew_metric), EW_OUT, "error", .value = 1}));
    return output->annotate(output, has("bad json") ? "{'a': 1}" : "{\"a\": 1}");
}

static ew_status estimate(const ew_host *host, const void *settings, const ew_question *question,
                          const ew_output *output) {
    (void)settings;
    const ew_helpers *helpers;
    EW_TRY(question->cross_fit(host, question, NULL, &helpers));
    if (helpers->fold_count == 0 && !has("assumes helpers"))
        return EW_OK;
    if (has("change helpers"))
        *(double *)helpers->propensity = 0.5;
    if (has("print"))
        puts("estimating");
    const ew_sample_mean mean = ew_mean_of(question->rows->outcomes, question->rows->count);
    const double level = has("fixed level") ? 0.95 : question->level;
    const double margin = ew_student_half_width(level, 60) * mean.standard_error;
    double value = mean.mean + 0 * first_of(helpers->outcome) + disturbance(host, question);
    value += has("divides by spread") ? 1 / mean.standard_error : has("nan") ? NAN : 0;
    const ew_estimate own = {sizeof own,
                             .quantity = "floor",
                             .group = "all of them",
                             .value = value,
                             .standard_error = has("negative error") ? -1 : mean.standard_error,
                             .low = has("outside") ? value + margin / 2 : value - margin,
                             .high = has("open") ? INFINITY : value + margin};
    EW_TRY(output->estimate(output, &own));
    return describe(output);
}

static const ew_estimator vtable = {
    .size = sizeof vtable, .traits = EW_ESTIMATOR_NEEDS_HELPERS, .estimate = estimate};

EW_PLUGIN(.kind = EW_KIND_ESTIMATOR, .name = "faulty", .summary = "For tests", .vtable = &vtable)
