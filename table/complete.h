/* Confounders with missing values. A mean and an indicator would leave the rows that lack one
 * confounded, so only complete rows are compared, each weighted by one over its chance of being
 * complete (Seaman and White 2013). That is right if values are missing at random. */
#ifndef TABLE_COMPLETE_H
#define TABLE_COMPLETE_H

#include "table/intake.h"

#include <elsewise/dataset.h>

/* Takes the rows that lack a column of `complete` out of the study, and marks in `incomplete`
 * those that have an outcome. That is NULL if there are none. */
ew_status ew_set_incomplete_aside(const ew_host *host, ew_intake *intake, uint8_t **incomplete);

/* Leaves the weights alone unless something in a row tells whether it is complete. */
ew_status ew_weigh_complete_rows(const ew_host *host, const ew_intake *intake,
                                 const ew_split *incomplete, const ew_data *data);

#endif
