/* The rows that an average is over, with or without an outcome, and the nuisance models' fits for
 * them. */
#ifndef AIPW_POPULATION_H
#define AIPW_POPULATION_H

#include <elsewise/sdk/inference.h>

#include <stdbool.h>

typedef struct {
    ew_rows rows;           /* those that lack an outcome come last, with NAN */
    int64_t observed_count; /* of those that have one */
    double *row_numbers;
    ew_sampling sample;

    ew_helpers helpers; /* nothing else is set if it has no folds */
    bool known;         /* whether the propensities were given */

    /* Rows x arms: the chance of having an outcome. NULL if all have one. */
    const double *response;
} population;

ew_status gather_population(const ew_host *host, const ew_question *question, population *people);

#endif
