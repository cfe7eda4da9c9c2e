/* Spotting columns that should not be covariates. */
#ifndef SDK_TABLE_SCREEN_H
#define SDK_TABLE_SCREEN_H

#include "table/features.h"
#include "table/study.h"

typedef struct {
    const char *reason; /* as in "is constant"; NULL if the column looks sound */
    int useless;        /* beyond doubt, and judged without treatments or outcomes */
} ew_flaw;

/* Inspects each column, and finds its flaw if it has one. Both results are new arrays. */
ew_status ew_screen(const ew_host *host, const ew_study *study, ew_column *const *columns,
                    int64_t count, ew_covariate **covariates, ew_flaw **flaws);

/* The part of it that looks at two columns at once. */
ew_status ew_screen_pairs(const ew_host *host, const ew_study *study,
                          const ew_covariate *covariates, int64_t count, ew_flaw *flaws);

#endif
