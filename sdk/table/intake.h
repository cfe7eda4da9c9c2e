/* A user's table, read and screened. The csv dataset and `elsewise init` both start here, so they
 * see the same things. */
#ifndef SDK_TABLE_INTAKE_H
#define SDK_TABLE_INTAKE_H

#include "table/findings.h"
#include "table/roles.h"

/* The options of csv. A list that the user did not write has no `items`. */
typedef struct {
    const char *path, *encoding;
    ew_study_plan plan;
    ew_texts covariates, exclude, categorical, unconfirmed, truth, columns, missing;
    int32_t decimal, dates, guess;
} ew_intake_request;

typedef struct {
    const ew_intake_request *request; /* with the weights that the file declares */
    ew_table *table;
    ew_study study;
    ew_roles roles;
    ew_findings found; /* the covariates come first, in the user's order */
    ew_column **truth;
} ew_intake;

ew_status ew_take_in(const ew_host *host, const ew_intake_request *request, ew_intake *intake);

#endif
