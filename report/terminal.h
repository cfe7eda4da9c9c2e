/* The summary that a study prints when it ends: the answer, the warnings, and the models' scores.
 */
#ifndef REPORT_TERMINAL_H
#define REPORT_TERMINAL_H

#include "study/results.h"

typedef struct {
    const study_results *results;

    /* Gets the runs' notes and warnings, at their place in the text; NULL leaves them out. */
    void (*tell)(int32_t level, const char *text);
    bool data_notes_told; /* and so they are not told again */
} summary;

/* A file_writer whose context is a summary. */
ew_status summary_write(const ew_host *host, FILE *file, const void *asked);

#endif
