/* The one CSV format of predictions, for a run's folder and for `elsewise predict`. */
#ifndef CORE_RUN_PREDICTIONS_H
#define CORE_RUN_PREDICTIONS_H

#include "run/predictor.h"

typedef struct {
    const estimates *from;
    int64_t row, number; /* in `from`, and as printed */
    const char *reason;  /* if given, the recommendation is withheld */
} prediction;

/* The `index`th row to write. Called from several threads. */
typedef prediction prediction_finder(const void *context, int64_t index);

/* The header and `count` rows. Numbers are slow to print, so the free cores share the work. */
ew_status predictions_write(const ew_host *host, FILE *file, const ew_schema *schema, int64_t count,
                            prediction_finder *find, const void *context);

#endif
