/* The treatment and the outcome in a user's table, and the rows that have both. */
#ifndef TABLE_STUDY_H
#define TABLE_STUDY_H

#include "table/plan.h"

/* The names that the plan needs in the header. */
ew_status ew_study_names(const ew_host *host, const ew_study_plan *plan, ew_texts *names);

/* For a request's `choose`: keeps the plan's columns, which must still be EW_SKIPPED. */
ew_status ew_study_keep(const ew_host *host, ew_table *table, const ew_study_plan *plan);

/* Tells the user of rows that are left out, and of how arms and outcomes are coded. */
ew_status ew_study_read(const ew_host *host, const ew_table *table, const ew_study_plan *plan,
                        ew_study *study);

#endif
