#include "gap_marks.h"

#include "table/words.h"

#include <math.h>

/* Zeros stand apart if the other numbers' mean is this many of their deviations away, and the least
 * of them is this share of the greatest. So do a blood pressure's, but not an income's. */
static const double LEAST_DEVIATIONS = 3.5, LEAST_SHARE = 0.1;

static bool has_zeros_apart(const ew_rows *rows, int64_t j) {
    const ew_feature *feature = ew_feature_at(rows->schema, j);
    if (feature->low != 0 || feature->high <= 0)
        return false;
    double count = 0, mean = 0, squares = 0;
    for (int64_t row = 0; row < rows->count; row++) {
        const double value = rows->covariates[row * rows->schema->feature_count + j];
        if (value == 0)
            continue;
        if (value < LEAST_SHARE * feature->high)
            return false;
        const double step = value - mean;
        mean += step / ++count;
        squares += step * (value - mean);
    }
    return 2 * count > rows->count && squares > 0 &&
           mean > LEAST_DEVIATIONS * sqrt(squares / count);
}

bool marks_gaps(const ew_rows *rows, int64_t j) {
    const ew_feature *feature = ew_feature_at(rows->schema, j);
    if (feature->kind == EW_FEATURE_LEVEL) /* what does not apply hides no value */
        return feature->level && ew_means_no_answer(feature->level) &&
               !ew_is_one_of(feature->level, "not applicable");
    return feature->kind == EW_FEATURE_MISSING ||
           (feature->kind == EW_FEATURE_NUMBER && has_zeros_apart(rows, j));
}
