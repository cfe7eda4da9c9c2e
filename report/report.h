/* report.html: a study's results in plain words and plots, as one file that opens offline. Its size
 * is bounded whatever the number of runs: it shows the leading few and names the table with the
 * rest.
 *
 * The page and the summary are written under scope_guard, so this folder checks no allocation. */
#ifndef REPORT_REPORT_H
#define REPORT_REPORT_H

#include "study/results.h"

/* A file_writer whose context is a study_results. */
ew_status report_write(const ew_host *host, FILE *file, const void *results);

/* Writes a folder's tables and its report, as for tables_build. */
ew_status report_publish(const ew_host *host, const char *out, const manifest *plan,
                         study_results *results);

/* Each of the page's figures as the name and the text of an SVG file. */
ew_status report_figures(const ew_host *host, const study_results *results, named_texts *files);

#endif
