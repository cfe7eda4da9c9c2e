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
    bool conditional;   /* whether averages are of these rows, and not of others like them */

    /* Rows x arms: the chance of having an outcome. NULL if all have one. */
    const double *response;
} population;

ew_status gather_population(const ew_host *host, const ew_question *question, population *people);

/* The question's rows and then those that lack an outcome, of which there must be some. */
ew_status join_unobserved(const ew_host *host, const ew_question *question, ew_split *all);

/* Fits the `helpers` and the response to `people->rows`, of which some lack an outcome. */
ew_status fit_missing(const ew_host *host, const ew_question *question, uint32_t helpers,
                      population *people);

/* A row's chance of having an outcome, and the least that one may divide by. */
static inline double response_of(const population *people, int64_t row) {
    const int64_t arms = people->rows.schema->treatment_count;
    return people->response ? people->response[row * arms + people->rows.treatments[row]] : 1;
}

double least_response(const population *people);

#endif
