#include "study/progress.h"

#include "study/program.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* A log gets a line when it has had none for this long. */
static const double longest_silence = 10;

progress_meter progress_begin(int64_t total) {
    const char *terminal = getenv("TERM");
    return (progress_meter){.total = total,
                            .started = seconds_now(),
                            .drawn = seconds_now(),
                            .terminal = isatty(STDERR_FILENO) &&
                                        !(terminal && strcmp(terminal, "dumb") == 0)};
}

void progress_clear(const progress_meter *meter) {
    if (meter->terminal)
        fputs("\r\033[K", stderr);
}

const worker_progress *slowest_of(const worker_progress *running, int64_t count) {
    const worker_progress *slowest = running;
    for (int64_t i = 1; i < count; i++)
        slowest = running[i].seconds > slowest->seconds ? &running[i] : slowest;
    return slowest;
}

/* The fit is usually most of a run, and only it says how far it has come. */
static double share_done(const worker_progress *run) {
    static const double share_of_fit = 0.8;
    if (!*run->stage || strcmp(run->stage, "data") == 0)
        return 0;
    return share_of_fit * (strcmp(run->stage, "fit") == 0 ? run->done : 1);
}

static void print_time_left(char *text, size_t room, double seconds) {
    if (seconds < 90)
        snprintf(text, room, ", about %.0f s left", seconds + 0.5);
    else if (seconds < 5400)
        snprintf(text, room, ", about %.0f min left", seconds / 60);
    else
        snprintf(text, room, ", about %.1f h left", seconds / 3600);
}

void progress_tick(progress_meter *meter, const worker_progress *running, int64_t count,
                   const char *title) {
    static const char full[] = "############";
    const int width = sizeof full - 1;
    const double now = seconds_now();
    if (now - meter->drawn < (meter->terminal ? 0.1 : longest_silence))
        return;
    meter->drawn = now;
    double share = (double)meter->done / meter->total;
    for (int64_t i = 0; i < count; i++)
        share += share_done(&running[i]) / meter->total;
    char left[64] = "", failed[40] = "", line[256];
    if (share > 0.001 && now - meter->started > 0.5)
        print_time_left(left, sizeof left, (now - meter->started) * (1 - share) / share);
    if (meter->failed)
        snprintf(failed, sizeof failed, ", %ld failed", (long)meter->failed);
    snprintf(line, sizeof line, "%ld of %ld runs%s%s (%.*s%s%.12s)", (long)meter->done,
             (long)meter->total, failed, left, meter->terminal ? 12 : 80, title, *title ? ": " : "",
             slowest_of(running, count)->stage);
    for (char *c = line; *c; c++)
        *c = (unsigned char)*c < ' ' || *c == 0x7F ? '?' : *c;
    if (meter->terminal)
        fprintf(stderr, "\r[%-*.*s] %.64s\033[K", width, (int)(share * width), full, line);
    else
        fprintf(stderr, "%s\n", line);
}

void progress_finish_run(progress_meter *meter, const char *run, double seconds,
                         const char *cause) {
    meter->done++;
    meter->failed += cause != NULL;
    if (meter->terminal && !cause)
        return;
    char line[MESSAGE_SIZE];
    if (cause)
        snprintf(line, sizeof line, "[%ld/%ld] %s failed: %s", (long)meter->done,
                 (long)meter->total, run, cause);
    else
        snprintf(line, sizeof line, "[%ld/%ld] %s: %.2f s", (long)meter->done, (long)meter->total,
                 run, seconds);
    progress_clear(meter);
    meter->drawn = seconds_now();
    print_message("", line);
}
