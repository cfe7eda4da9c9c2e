/* The one CSV format of predictions, for a run's folder and for `elsewise predict`. */
#ifndef CORE_RUN_PREDICTIONS_H
#define CORE_RUN_PREDICTIONS_H

#include "run/predictor.h"

void predictions_header(FILE *file);

/* The lines of one row. With a `reason`, the recommendation is withheld. */
void predictions_row(const ew_host *host, FILE *file, const ew_schema *schema,
                     const estimates *from, int64_t row, int64_t number, const char *reason);

#endif
