/* What the program does that the library may not: it prints, and it ends when memory runs out. So
 * outside the core, the core's own allocations never give NULL. */
#ifndef STUDY_PROGRAM_H
#define STUDY_PROGRAM_H

#include "base/journal.h"

/* The root scope, which prints its notes as they come. */
const ew_host *program_open(void);

const char *program_path(const ew_host *host);

/* Whether standard error is a terminal, on whose last line the progress may stand. */
bool on_terminal(void);
void clear_line(void);

/* Prints a line on standard error, with control characters made harmless. */
void print_message(const char *prefix, const char *text);
void print_note(int32_t level, const char *text);

#endif
