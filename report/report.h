/* report.html: a study's results in plain words and plots, as one file that opens offline. Its size
 * is bounded whatever the number of runs: it shows the leading few and names the table with the
 * rest. */
#ifndef REPORT_REPORT_H
#define REPORT_REPORT_H

#include <elsewise/host.h>

/* A file_writer whose context is a study_results. */
ew_status report_write(const ew_host *host, FILE *file, const void *results);

#endif
