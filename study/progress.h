/* Progress on standard error: one line with the time left on a terminal, plain lines in a log. */
#ifndef STUDY_PROGRESS_H
#define STUDY_PROGRESS_H

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    int64_t total, done, failed;
    double started, drawn;
    bool terminal;
} progress_meter;

progress_meter progress_begin(int64_t total);

/* `running` is the share done of the runs under way, summed. */
void progress_tick(progress_meter *meter, double running);

/* `cause` is NULL for a run that succeeded. */
void progress_finish_run(progress_meter *meter, const char *run, double seconds, const char *cause);

/* Takes the line off the terminal. */
void progress_clear(const progress_meter *meter);

#endif
