/* Acting on what screening found: which covariates stay, and what the user is told. */
#ifndef SDK_TABLE_AUDIT_H
#define SDK_TABLE_AUDIT_H

#include <elsewise/dataset.h>

#include "table/intake.h"

/* Tells of each flaw, and gives the covariates to use. Only a column that is useless or unreadable
 * is left out, and not if the user listed it. */
ew_status ew_settle_covariates(const ew_host *host, ew_intake *intake, ew_covariate **covariates,
                               int64_t *count);

/* Afterwards, sets the data's `columns` and `rows_left_out`. */
ew_status ew_account_for_table(const ew_host *host, const ew_intake *intake, ew_data *data);

#endif
