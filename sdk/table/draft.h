/* The choices that `init` proposes for a table, and that csv's `guess` makes. */
#ifndef SDK_TABLE_DRAFT_H
#define SDK_TABLE_DRAFT_H

#include <stdbool.h>

#include "table/intake.h"

typedef struct {
    const ew_column *column;
    enum { AS_IT_IS, AS_CATEGORY, EXCLUDED, NO_COVARIATE } use; /* the last has another role */
    const char *why;
    bool unconfirmed, may_be_labels;
} advice;

typedef struct {
    ew_intake intake;
    ew_texts cluster;
    int64_t cluster_count;
    advice *advice; /* for each column, in the file's order or that of `covariates` */
    bool lists_covariates;
} draft;

ew_status ew_draft_advise(const ew_host *host, draft *made);

/* Like ew_take_in, but first rewrites the request as `init` would write it. */
ew_status ew_take_in_guessing(const ew_host *host, ew_intake_request *request, ew_intake *intake);

#endif
