/* A schema's features, gathered by the user's column that they are made from. */
#ifndef ADVICE_COVARIATES_H
#define ADVICE_COVARIATES_H

#include <elsewise/data.h>
#include <elsewise/host.h>

typedef struct {
    const char *name;
    int64_t count;
    const int64_t *items; /* its features, in order */
} ew_covariate;

typedef struct {
    int64_t count;
    ew_covariate *items; /* in the order of their first features */
} ew_covariate_list;

ew_status ew_list_covariates(const ew_host *host, const ew_schema *schema, ew_covariate_list *list);

#endif
