/* The entries of `missing` that give a range, as "above 100" and "below 0" do. They let a user
 * empty an outlier without writing a person's value into the pipeline. */
#ifndef TABLE_RANGES_H
#define TABLE_RANGES_H

#include "table/table.h"

/* Call it once the column's words have their values. */
void ew_empty_cells_past_limits(const ew_column *column);

#endif
