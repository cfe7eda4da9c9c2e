/* A panel's periods in the order of time, and the period in which a cohort adopts. */
#ifndef PANEL_PERIODS_H
#define PANEL_PERIODS_H

#include "../wording.h"

enum { NEVER = INT32_MAX / 2 }; /* the period of adoption of a unit that has none */

/* A column's distinct values from the least up, and the place of each row's among them. */
typedef struct {
    const ew_role_column *column;
    int64_t count;
    double *values;
    int32_t *of_row;
} ranking;

static inline long row_number(const ew_split *split, int64_t row) {
    return (long)(split->row_numbers ? split->row_numbers[row] : row + 1);
}

/* Refuses an empty cell. */
ew_status rank_column(const ew_host *host, const ew_split *split, const char *name, ranking *ranks);

/* The same, and refuses labels whose order in time is not plain. */
ew_status read_periods(const ew_host *host, const ew_split *split, const char *name,
                       ranking *periods);

/* Fills in each row's first treated period, which may lie past the last. */
ew_status read_cohorts(const ew_host *host, const ew_split *split, const char *name,
                       const ranking *periods, int32_t *adoption);

/* A number, a date or a label, as the file has it. */
const char *value_words(writer *out, const ranking *ranks, int64_t place);

/* A period's place on a chart's axis, where dates are in years. */
double axis_value(const ranking *periods, int64_t period);

#endif
