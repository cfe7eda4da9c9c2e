/* Reading each row's treatment and outcome, as a schema codes them. Rows where `chosen` is 0 are
 * left as 0; NULL chooses every row. */
#ifndef TABLE_OBSERVATIONS_H
#define TABLE_OBSERVATIONS_H

#include <elsewise/data.h>

#include "table/table.h"

/* A number that is small enough to be an outcome or a dose. */
ew_status ew_read_amount(const ew_host *host, const ew_column *column, int64_t row, double *amount);

/* Also reads the rows that `optional` marks, if it is given, and unmarks any of an unknown arm. */
ew_status ew_read_treatments(const ew_host *host, const ew_table *table, const ew_schema *schema,
                             const uint8_t *chosen, uint8_t *optional, const int32_t **treatments);
ew_status ew_read_outcomes(const ew_host *host, const ew_table *table, const ew_schema *schema,
                           const uint8_t *chosen, const double **outcomes);

#endif
