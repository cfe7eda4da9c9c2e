#include "table/cycles.h"

#include <elsewise/sdk/words.h>
#include <math.h>
#include <string.h>
#include <time.h>

const ew_clock ew_calendar_clock = {1, 0};

const ew_cycle ew_cycles[] = {{"hour", EW_DERIVED_HOUR, 1},
                              {"weekday", EW_DERIVED_WEEKDAY, 7},
                              {"month", EW_DERIVED_MONTH, 366}};

const ew_clock *ew_clock_named(const char *unit) {
    static const struct {
        const char *unit;
        ew_clock clock;
    } known[] = {{"days", {1, -25569}},          {"seconds", {86400, 0}},
                 {"milliseconds", {86400e3, 0}}, {"microseconds", {86400e6, 0}},
                 {"nanoseconds", {86400e9, 0}},  {"digits", {0, 0}}};
    for (size_t k = 0; k < sizeof known / sizeof *known; k++)
        if (strcmp(unit, known[k].unit) == 0)
            return &known[k].clock;
    return NULL;
}

double ew_days_by(double date, ew_clock clock) {
    return clock.units_a_day > 0 ? date / clock.units_a_day + clock.first_day
                                 : ew_days_of_digits(date);
}

double ew_phase_of(double date, ew_clock clock, uint32_t derivation) {
    const double seconds = round(86400 * ew_days_by(date, clock));
    struct tm parts;
    if (!(fabs(seconds) < 1e12) || !gmtime_r(&(time_t){(time_t)seconds}, &parts))
        return NAN;
    return derivation == EW_DERIVED_HOUR      ? parts.tm_hour
           : derivation == EW_DERIVED_WEEKDAY ? (parts.tm_wday + 6) % 7
                                              : parts.tm_mon;
}
