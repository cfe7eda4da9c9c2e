/* The tables that estimators give, such as scores.csv: one file for each name. */
#ifndef STUDY_ESTIMATOR_TABLES_H
#define STUDY_ESTIMATOR_TABLES_H

#include "study/results.h"

/* Also removes those that an earlier pipeline gave and this one does not. `taken` are the names of
 * the study's own files. */
ew_status estimator_tables_publish(const ew_host *host, const study_results *results,
                                   text_list taken);

#endif
