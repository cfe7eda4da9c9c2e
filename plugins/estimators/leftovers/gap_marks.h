/* The features that show where a column's value is not known. */
#ifndef LEFTOVERS_GAP_MARKS_H
#define LEFTOVERS_GAP_MARKS_H

#include <elsewise/data.h>
#include <stdbool.h>

/* The flag of empty cells, a level such as "Unknown", or a number whose zeros cannot be real. */
bool marks_gaps(const ew_rows *rows, int64_t feature);

/* For a feature that marks gaps. */
static inline bool is_gap(const ew_rows *rows, int64_t row, int64_t feature) {
    const bool zero = rows->covariates[row * rows->schema->feature_count + feature] == 0;
    return zero == (ew_feature_at(rows->schema, feature)->kind == EW_FEATURE_NUMBER);
}

#endif
