/* Telling the user what became of each column and row. */
#ifndef TABLE_AUDIT_H
#define TABLE_AUDIT_H

#include <elsewise/dataset.h>

#include "table/intake.h"

/* Leaves out the covariates that are constant, and tells of those and of missing values. */
ew_status ew_settle_covariates(const ew_host *host, ew_intake *intake);

/* Afterwards, sets the data's `columns`, `rows_left_out` and `caveats`. */
ew_status ew_account_for_table(const ew_host *host, const ew_intake *intake, ew_data *data);

#endif
