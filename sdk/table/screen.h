/* Spotting columns that should not be covariates. */
#ifndef SDK_TABLE_SCREEN_H
#define SDK_TABLE_SCREEN_H

#include "table/features.h"
#include "table/study.h"

typedef struct {
    const char *reason; /* as in "is constant"; NULL if the column looks sound */
    int useless;        /* beyond doubt, and judged without treatments or outcomes */
} ew_flaw;

ew_status ew_screen_covariate(const ew_host *host, const ew_study *study,
                              const ew_covariate *covariate, ew_flaw *flaw);

#endif
