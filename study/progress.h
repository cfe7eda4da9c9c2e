/* Progress on standard error: one line with the stage and the time left on a terminal, and in a log
 * a line for each run and for each long silence. */
#ifndef STUDY_PROGRESS_H
#define STUDY_PROGRESS_H

#include "study/workers.h"

typedef struct {
    int64_t total, done, failed;
    double started, drawn;
    bool terminal;
} progress_meter;

progress_meter progress_begin(int64_t total);

/* The run that has been under way longest. */
const worker_progress *slowest_of(const worker_progress *running, int64_t count);

/* `title` is the slowest run's. */
void progress_tick(progress_meter *meter, const worker_progress *running, int64_t count,
                   const char *title);

/* `cause` is NULL for a run that succeeded. */
void progress_finish_run(progress_meter *meter, const char *run, double seconds, const char *cause);

/* Takes the line off the terminal. */
void progress_clear(const progress_meter *meter);

#endif
