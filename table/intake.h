/* A user's table, read as the options of csv say. Nothing is made of what it seems to hold. */
#ifndef TABLE_INTAKE_H
#define TABLE_INTAKE_H

#include "table/features.h"
#include "table/roles.h"

/* A list that the user did not write has no `items`. */
typedef struct {
    const char *path, *encoding;
    ew_study_plan plan;
    ew_texts covariates, exclude, include, categorical, truth, columns;
    ew_texts confirmed, unconfirmed, complete, within;
    ew_keyed_texts missing, timestamps;
    int32_t decimal, dates;
    int reads_all; /* even the columns that have no part, for a sheet */
} ew_intake_request;

typedef struct {
    const ew_intake_request *request; /* with the weights that the file declares */
    ew_table *table;
    ew_study study;
    ew_roles roles;
    int64_t covariate_count;
    ew_column **columns; /* of the covariates, in the user's order */
    ew_covariate *covariates;
    ew_column **truth;
} ew_intake;

ew_status ew_take_in(const ew_host *host, const ew_intake_request *request, ew_intake *intake);

/* The column that an option lists. */
ew_status ew_listed_column(const ew_host *host, const ew_table *table, const char *option,
                           const char *name, ew_column **column);

#endif
