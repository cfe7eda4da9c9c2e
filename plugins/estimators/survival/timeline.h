/* Time up to the horizon, in cells. A cell's events all count at one moment, their mean time, and a
 * row is at risk then if it was followed that long. This is exact if no cell has two event times,
 * and otherwise its error falls with the square of the cells' width. */
#ifndef SURVIVAL_TIMELINE_H
#define SURVIVAL_TIMELINE_H

#include "followup.h"

/* The curves are given at round times: so many points from one tick to the next. */
enum { POINTS_A_TICK = 5, MOST_POINTS = 10 * POINTS_A_TICK + 1, MOST_CELLS = 2 * MOST_POINTS };

/* A counting process. Censoring in a cell comes after the last cell's events, and before its own.
 */
typedef struct {
    int32_t *last; /* the last cell in which each row is at risk, or -1 */
    bool *hit;     /* whether it happened there */
} process;

typedef struct {
    const followup *seen;
    int cell_count, point_count;
    double ends[MOST_CELLS], moments[MOST_CELLS + 1]; /* the horizon follows the last moment */
    double points[MOST_POINTS]; /* each ends a cell; the last is the horizon */
    process events, censoring;
} timeline;

ew_status cut_time(const ew_host *host, const followup *seen, timeline *made);

#endif
