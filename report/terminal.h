/* The summary that a study prints when it ends: the answer, the warnings, and the models' scores.
 */
#ifndef REPORT_TERMINAL_H
#define REPORT_TERMINAL_H

#include "study/results.h"

/* The data's own warnings are printed only with `all_notes`, since a study that has just run has
 * shown them. */
void summary_print(const ew_host *host, const study_results *results, bool all_notes);

#endif
