/* The hour, the weekday and the month of a date. */
#ifndef TABLE_CYCLES_H
#define TABLE_CYCLES_H

#include <elsewise/data.h>

/* How numbers stand for dates. */
typedef struct {
    double units_a_day; /* 0 for digits, as in 202403010930 */
    double first_day;   /* on which they are 0, counted from 1970 */
} ew_clock;

extern const ew_clock ew_calendar_clock; /* of dates that were written as dates */

/* "days", as a spreadsheet counts them, "seconds" to "nanoseconds" since 1970, or "digits"; or
 * NULL. */
const ew_clock *ew_clock_named(const char *unit);

/* Since 1970. */
double ew_days_by(double date, ew_clock clock);

typedef struct {
    const char *name;
    uint32_t derivation;
    double days; /* over a shorter span, it says nothing that the date itself does not */
} ew_cycle;

enum { EW_CYCLE_COUNT = 3 };
extern const ew_cycle ew_cycles[EW_CYCLE_COUNT];

/* From 0, which is midnight, Monday or January. NAN if `date` is no date. */
double ew_phase_of(double date, ew_clock clock, uint32_t derivation);

#endif
