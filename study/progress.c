#include "study/progress.h"

#include "base/parallel.h"
#include "base/scope.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

progress_meter progress_begin(int64_t total) {
    const char *terminal = getenv("TERM");
    return (progress_meter){.total = total,
                            .started = seconds_now(),
                            .terminal = isatty(STDERR_FILENO) &&
                                        !(terminal && strcmp(terminal, "dumb") == 0)};
}

void progress_clear(const progress_meter *meter) {
    if (meter->terminal)
        fputs("\r\033[K", stderr);
}

void progress_tick(progress_meter *meter, double running) {
    static const char full[] = "########################";
    const int width = sizeof full - 1;
    const double now = seconds_now(), share = (meter->done + running) / meter->total;
    if (!meter->terminal || now - meter->drawn < 0.1)
        return;
    meter->drawn = now;
    char left[64] = "", failed[40] = "";
    if (share > 0.001 && now - meter->started > 0.5) {
        const double seconds = (now - meter->started) * (1 - share) / share;
        if (seconds < 90)
            snprintf(left, sizeof left, ", about %.0f s left", seconds + 0.5);
        else if (seconds < 5400)
            snprintf(left, sizeof left, ", about %.0f min left", seconds / 60);
        else
            snprintf(left, sizeof left, ", about %.1f h left", seconds / 3600);
    }
    if (meter->failed)
        snprintf(failed, sizeof failed, ", %ld failed", (long)meter->failed);
    fprintf(stderr, "\r[%-*.*s] %ld of %ld runs%s%s\033[K", width, (int)(share * width), full,
            (long)meter->done, (long)meter->total, failed, left);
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
    print_message("", line);
}
