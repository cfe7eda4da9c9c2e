/* Progress on standard error: one line with the stage and the time left on a terminal, and in a log
 * a line for each run and for each long silence. */
#ifndef STUDY_PROGRESS_H
#define STUDY_PROGRESS_H

#include "study/pace.h"

#include <elsewise/host.h>

typedef struct {
    int64_t total, done, failed; /* runs; work that is not a study has none */
    double started, drawn;
} progress_meter;

progress_meter progress_begin(int64_t total);

/* Whether it is time for `progress_draw`. */
bool progress_is_due(const progress_meter *meter);

/* `title` and `stage` are those of one run. */
void progress_draw(progress_meter *meter, forecast study, const char *title,
                   const stage_clock *stage);

/* `cause` is NULL for a run that succeeded. */
void progress_finish_run(progress_meter *meter, const char *run, double seconds, const char *cause);

/* Does `work` in this process, and shows its stages meanwhile. It may not fork, or print results.
 */
ew_status with_progress(const ew_host *host, const char *first_stage,
                        ew_status (*work)(const ew_host *host, void *context), void *context);

#endif
