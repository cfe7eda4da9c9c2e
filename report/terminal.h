/* The summary that a study prints when it ends: the answer, the warnings, and the models' scores.
 */
#ifndef REPORT_TERMINAL_H
#define REPORT_TERMINAL_H

#include "study/results.h"

/* The data's own notes and warnings are left out if the study has told them already. */
void summary_print(const ew_host *host, const study_results *results, bool data_notes_told);

#endif
