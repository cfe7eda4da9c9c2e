/* A question with its columns in other parts, which the same scores and helpers then serve. */
#ifndef ESTIMATORS_RESTATED_H
#define ESTIMATORS_RESTATED_H

#include <elsewise/estimator.h>
#include <stdbool.h>

/* Zero changes nothing. A column that takes a new part is no longer a covariate. */
typedef struct {
    const char *without; /* a covariate to leave out */
    bool by_instrument;  /* the instrument is the treatment */
    enum {
        SAME_OUTCOME,
        TREATMENT_AS_OUTCOME, /* the dose, or one of two arms */
        PLACEBO_AS_OUTCOME,   /* on the rows that have it */
    } outcome;
} restatement;

ew_status restate(const ew_host *host, const ew_question *question, restatement change,
                  const ew_question **restated);

#endif
