/* The tables that estimators give, such as scores.csv: one file for each name. */
#ifndef STUDY_ESTIMATOR_TABLES_H
#define STUDY_ESTIMATOR_TABLES_H

#include "study/results.h"

/* A table with this column has a line for each person, so it is closed to other users. */
#define ROW_COLUMN "row"

/* Also removes those that an earlier pipeline gave and this one does not. */
ew_status estimator_tables_publish(const ew_host *host, const study_results *results);

#endif
