/* Rows as units that are seen over periods, and adopt a treatment for good. */
#ifndef PANEL_PANEL_H
#define PANEL_PANEL_H

#include "periods.h"

#define UNIT_HELP "The column that says which unit, such as a state, a row is about"
#define PERIOD_HELP "The column with each row's period, as numbers or dates"
#define COHORT_HELP "The column with each unit's first treated period; 0 or empty for never"

typedef struct {
    const char *unit; /* NULL for repeated cross-sections, where each row is its own */
    const char *period;
    const char *cohort; /* NULL if the treatment shows it */
} panel_columns;

typedef struct {
    const ew_split *split;
    ranking units, periods;
    int32_t *adoption;  /* each unit's first treated period, or NEVER */
    int32_t *first_row; /* of each unit */

    /* The rows of period t are those of `by_period` from starts[t] to starts[t + 1]. */
    int32_t *by_period;
    int64_t *starts;
} panel;

/* Refuses rows that are no such panel. */
ew_status read_panel(const ew_host *host, const ew_split *split, panel_columns names, panel *made);

/* As an estimator's `prepare`. No rows are held out, so a few treated rows will do. */
ew_status use_all_rows(const ew_host *host, const void *settings, const ew_setting **list,
                       int64_t *count);

/* Whether the unit is treated in any of the panel's periods. */
static inline bool adopts(const panel *data, int64_t unit) {
    return data->adoption[unit] < data->periods.count;
}

static inline bool follows_units(const panel *data) {
    return data->units.column != NULL;
}

/* Refuses a panel in which no treated unit has so many periods before adoption. */
ew_status require_earlier_periods(const ew_host *host, const panel *data, int64_t needed);

#endif
