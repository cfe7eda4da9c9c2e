#include "study/progress.h"

#include "study/program.h"

#include <math.h>
#include <semaphore.h>

/* A log gets a line when it has had none for this long. Brief work shows nothing at all. */
static const double longest_silence = 10, redraw_seconds = 0.1, brief_seconds = 0.5;

progress_meter progress_begin(int64_t total) {
    return (progress_meter){.total = total, .started = seconds_now(), .drawn = seconds_now()};
}

bool progress_is_due(const progress_meter *meter) {
    const double now = seconds_now();
    return now - meter->drawn >= (on_terminal() ? redraw_seconds : longest_silence) &&
           now - meter->started >= brief_seconds;
}

typedef struct {
    char text[80];
} phrase;

/* As in ", about 3 min left". */
static phrase say_time(const char *before, double seconds, const char *after) {
    phrase said;
    if (seconds < 90)
        snprintf(said.text, sizeof said.text, ", %s%.0f s %s", before, ceil(seconds), after);
    else if (seconds < 5400)
        snprintf(said.text, sizeof said.text, ", %s%.0f min %s", before, seconds / 60, after);
    else
        snprintf(said.text, sizeof said.text, ", %s%.1f h %s", before, seconds / 3600, after);
    return said;
}

static void show(char *line, double share) {
    static const char full[] = "############";
    const int width = sizeof full - 1;
    for (char *c = line; *c; c++)
        *c = (unsigned char)*c < ' ' || *c == 0x7F ? '?' : *c;
    if (on_terminal())
        fprintf(stderr, "\r[%-*.*s] %.64s\033[K", width, (int)(share * width), full, line);
    else
        fprintf(stderr, "%s\n", line);
}

/* Nothing tells how long a model's later stages take before one of its runs has finished. Until
 * then, only the stage's own time is given. */
void progress_draw(progress_meter *meter, forecast study, const char *title,
                   const stage_clock *stage) {
    const double now = meter->drawn = seconds_now(), stage_left = stage_time_left(stage, now);
    const bool of_study = study.seconds > 0 && meter->done > 0 &&
                          (study.whole || study.seconds > fmax(stage_left, now - stage->began));
    phrase left = {""}, own = {""}, failed = {""};
    if (of_study)
        left = say_time(study.whole ? "about " : "over ", study.seconds, "left");
    else if (isnan(stage_left))
        own = say_time("", now - stage->began, "so far");
    else
        own = say_time("about ", stage_left, "more");
    if (meter->failed)
        snprintf(failed.text, sizeof failed.text, ", %ld failed", (long)meter->failed);
    char line[512];
    if (meter->total == 0)
        snprintf(line, sizeof line, "%s%s", stage->name, own.text);
    else
        snprintf(line, sizeof line, "%ld of %ld runs%s%s (%.*s%s%.12s%s)", (long)meter->done,
                 (long)meter->total, failed.text, left.text, on_terminal() ? 12 : 80, title,
                 *title ? ": " : "", stage->name, own.text);
    show(line, of_study ? (double)meter->done / meter->total : stage->done);
}

void progress_finish_run(progress_meter *meter, const char *run, double seconds,
                         const char *cause) {
    meter->done++;
    meter->failed += cause != NULL;
    if (on_terminal() && !cause)
        return;
    char line[MESSAGE_SIZE];
    if (cause)
        snprintf(line, sizeof line, "[%ld/%ld] %s failed: %s", (long)meter->done,
                 (long)meter->total, run, cause);
    else
        snprintf(line, sizeof line, "[%ld/%ld] %s: %.2f s", (long)meter->done, (long)meter->total,
                 run, seconds);
    meter->drawn = seconds_now();
    print_message("", line);
}

/* A thread of its own draws, since the work may go long without a word. */
typedef struct {
    stage_clock stage;
    sem_t ended;
} follower;

static ew_status post(void *context, const char *stage, double done) {
    stage_advance(&((follower *)context)->stage, stage, done, seconds_now());
    return EW_OK;
}

static void *follow(void *context) {
    follower *own = context;
    progress_meter meter = progress_begin(0);
    for (;;) {
        const double until = seconds_now() + redraw_seconds;
        const struct timespec deadline = {(time_t)until, (long)(1e9 * fmod(until, 1))};
        if (sem_clockwait(&own->ended, CLOCK_MONOTONIC, &deadline) == 0)
            return NULL;
        if (progress_is_due(&meter))
            progress_draw(&meter, (forecast){0}, "", &own->stage);
    }
}

ew_status with_progress(const ew_host *host, const char *first_stage,
                        ew_status (*work)(const ew_host *host, void *context), void *context) {
    follower own = {0};
    journal *log = journal_of(host);
    log->watch = post;
    log->context = &own;
    log->owner = pthread_self();
    journal_stage(host, first_stage);
    sem_init(&own.ended, 0, 0);
    pthread_t thread;
    const bool followed = pthread_create(&thread, NULL, follow, &own) == 0;
    const ew_status status = work(host, context);
    sem_post(&own.ended);
    if (followed)
        pthread_join(thread, NULL);
    log->watch = NULL;
    log->context = NULL;
    clear_line();
    return status;
}
