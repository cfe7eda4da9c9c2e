/* Each row's time at risk, cut into periods, and Breslow's baseline hazard from that. */
#ifndef SURVIVAL_SPELLS_H
#define SURVIVAL_SPELLS_H

#include "timeline.h"

enum { PERIODS = 3 };

/* Each period has about a third of a process's hits. */
typedef struct {
    int cell_count;
    int of_cell[MOST_CELLS], last_cells[PERIODS];
} periods;

typedef struct {
    int64_t row;
    int32_t arm, period, last; /* the last cell at risk */
    bool hit;
    double weight; /* these add up to Kish's effective number of rows */
    double log_risk;
    double expected; /* its weighted hits, under the last baseline that was fitted */
} spell;

typedef struct {
    const periods *time;
    int64_t arms, count;
    spell *items;     /* by arm */
    int64_t *starts;  /* of each arm's, and then the count */
    double *baseline; /* arms x cells */
} spells;

periods find_periods(const timeline *line, process counted);

/* For the listed rows or, if `chosen` is NULL, the first `count`. */
ew_status list_spells(const ew_host *host, const ew_rows *rows, process counted,
                      const periods *time, const int64_t *chosen, int64_t count, spells *made);

void fit_baseline(const spells *all);

#endif
