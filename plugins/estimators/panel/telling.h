/* What both designs for a panel say in the same way. */
#ifndef PANEL_TELLING_H
#define PANEL_TELLING_H

#include "../claims.h"

/* Student's interval, and its test against no effect. */
ew_estimate tested_interval(ew_estimated_mean mean, double level);

/* A figure with no interval. */
static inline ew_estimate bare(double value) {
    return (ew_estimate){.value = value, .standard_error = NAN, .low = NAN, .high = NAN};
}

ew_status give_line(const writer *out, const char *quantity, const char *group, const char *method,
                    ew_estimate line);

/* "1 unit" or "2 units" */
const char *count_words(writer *out, int64_t count, const char *noun);

/* The answer, for such as "the 12 units that adopt it". */
ew_status give_lead(writer *out, const char *section, const char *whom, ew_estimate effect,
                    double level);

/* The design's own, and then those that every panel needs. */
ew_status give_assumptions(writer *out, const char *headline, const char *text,
                           int64_t anticipation);

#endif
