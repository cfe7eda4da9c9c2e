/* Reading each row's treatment and outcome, as a schema codes them. Rows where `chosen` is 0 are
 * left as 0; NULL chooses every row. */
#ifndef SDK_TABLE_OBSERVATIONS_H
#define SDK_TABLE_OBSERVATIONS_H

#include <elsewise/data.h>

#include "table/table.h"

ew_status ew_read_treatments(const ew_host *host, const ew_table *table, const ew_schema *schema,
                             const uint8_t *chosen, const int32_t **treatments);
ew_status ew_read_outcomes(const ew_host *host, const ew_table *table, const ew_schema *schema,
                           const uint8_t *chosen, const double **outcomes);

#endif
