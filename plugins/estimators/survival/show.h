/* What a reader is shown of a survival analysis. */
#ifndef SURVIVAL_SHOW_H
#define SURVIVAL_SHOW_H

#include "curves.h"

/* The points whose survival is listed: the ticks, and the horizon. */
static inline bool is_listed(const timeline *line, int point) {
    return (point + 1) % POINTS_A_TICK == 0 || point + 1 == line->point_count;
}

/* The curves with their bands, as a chart and as curves.csv, and the numbers at risk. */
ew_status show_curves(writer *out, const timeline *line, const curve *arms, double level);

/* How an arm compares with the control. */
typedef struct {
    ew_estimate effect, risk_difference, hazard_ratio;
} comparison;

/* `arms` has one for each arm, of which the control's is not read. */
ew_status state_answer(writer *out, scope whole, const walk *along, const comparison *arms,
                       bool chose_horizon);

ew_status state_assumptions(writer *out, const followup *seen, const population *people);

#endif
