/* A linear axis with round ticks. */
#ifndef REPORT_AXIS_H
#define REPORT_AXIS_H

#include <elsewise/host.h>
#include <math.h>

typedef struct {
    double low, high, step;
} axis;

#define EMPTY_AXIS ((axis){.low = INFINITY, .high = -INFINITY})

/* Passes over what is not finite. */
void axis_include(axis *range, double value);

/* Widens the axis to round numbers, about `ticks` steps apart. */
void axis_finish(axis *range, int ticks);

int axis_tick_count(const axis *range);
double axis_tick(const axis *range, int tick);
const char *axis_label(const ew_host *host, const axis *range, int tick);

/* From 0 at the low end to 1 at the high end. */
double axis_position(const axis *range, double value);

#endif
