#include "table/cycles.h"

#include <math.h>
#include <string.h>
#include <time.h>

const ew_clock ew_calendar_clock = {1, 0};

const ew_cycle ew_cycles[] = {{"hour", EW_DERIVED_HOUR, 1},
                              {"weekday", EW_DERIVED_WEEKDAY, 7},
                              {"month", EW_DERIVED_MONTH, 366}};

const ew_clock *ew_clock_named(const char *unit) {
    static const ew_clock days = {1, -25569}, seconds = {86400, 0}, milliseconds = {86400e3, 0};
    return strcmp(unit, "days") == 0           ? &days
           : strcmp(unit, "seconds") == 0      ? &seconds
           : strcmp(unit, "milliseconds") == 0 ? &milliseconds
                                               : NULL;
}

double ew_phase_of(double date, ew_clock clock, uint32_t derivation) {
    const double seconds = round(86400 * (date / clock.units_a_day + clock.first_day));
    struct tm parts;
    if (!(fabs(seconds) < 1e12) || !gmtime_r(&(time_t){(time_t)seconds}, &parts))
        return NAN;
    return derivation == EW_DERIVED_HOUR      ? parts.tm_hour
           : derivation == EW_DERIVED_WEEKDAY ? (parts.tm_wday + 6) % 7
                                              : parts.tm_mon;
}
