/* The pipeline that `init` proposes for a file. */
#ifndef CLI_INIT_DRAFT_H
#define CLI_INIT_DRAFT_H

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
    advice *advice; /* for each column of the file */
    bool lists_covariates;
} draft;

ew_status draft_advise(const ew_host *host, draft *made);
ew_status draft_print(const ew_host *host, const draft *made);

#endif
