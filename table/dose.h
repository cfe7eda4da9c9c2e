/* A treatment that is an amount. */
#ifndef TABLE_DOSE_H
#define TABLE_DOSE_H

#include "table/plan.h"

/* In a plan that allows guesses, makes a treatment of many numbers the dose. */
ew_status ew_guess_dose(const ew_host *host, const ew_column *column, ew_study_plan *plan);

/* Sets the doses and the treatment's part of the schema, once the usable rows are known. */
ew_status ew_read_dose(const ew_host *host, const ew_study_plan *plan, ew_study *study);

#endif
