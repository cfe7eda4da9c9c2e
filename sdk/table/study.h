/* The treatment and the outcome in a user's table, and the rows that have both. */
#ifndef SDK_TABLE_STUDY_H
#define SDK_TABLE_STUDY_H

#include <elsewise/data.h>

#include "table/levels.h"

/* In rows. With five, each of the usual five folds has one. */
enum { EW_SMALLEST_ARM = 2, EW_SMALLEST_ARM_TO_SPLIT = 5 };

typedef struct {
    ew_texts treatment; /* one column of arms, or the flags of a bundle */
    const char *outcome;
    const char *control, *positive; /* optional */
    int guess_positive;             /* rather than refuse a text outcome without it */
    int64_t smallest_arm;

    const char *weights, *instrument; /* these four are optional; see roles.h */
    ew_texts cluster, propensity;
} ew_study_plan;

typedef struct {
    const ew_table *table;
    ew_schema *schema;   /* without features */
    uint8_t *usable;     /* for each row of the table: it has a treatment and an outcome */
    uint8_t *unobserved; /* it lacks only the outcome */
    int64_t usable_count;
    ew_levels arms;            /* with the control first; none for a bundle */
    const int32_t *treatments; /* for each row of the table */
    const double *outcomes;
} ew_study;

/* The names that the plan needs in the header. */
ew_status ew_study_names(const ew_host *host, const ew_study_plan *plan, ew_texts *names);

/* For a request's `choose`: keeps the plan's columns, which must still be EW_SKIPPED. */
ew_status ew_study_keep(const ew_host *host, ew_table *table, const ew_study_plan *plan);

/* Tells the user of rows that are left out, and of how arms and outcomes are coded. */
ew_status ew_study_read(const ew_host *host, const ew_table *table, const ew_study_plan *plan,
                        ew_study *study);

#endif
