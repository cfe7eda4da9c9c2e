/* The hazard of an event, or of censoring, given the arm and the covariates:
 *
 *     hazard(t | arm, x) = baseline(arm, t) risk(x, arm, period of t)
 *
 * The baselines are Breslow's, so the arms' hazards may cross. The risks are cross-fitted. */
#ifndef SURVIVAL_HAZARD_H
#define SURVIVAL_HAZARD_H

#include "risk.h"

#include <math.h>

typedef struct {
    periods time;
    int64_t arms;
    double *baseline; /* arms x cells */
    float *risks;     /* rows x arms x PERIODS; NULL if all are 1 */
} hazard;

/* Without `inputs` it takes no account of the covariates, as Kaplan and Meier's does not. */
ew_status fit_hazard(const ew_host *host, const timeline *line, process counted,
                     const risk_inputs *inputs, uint64_t seed, hazard *fitted);

static inline double hazard_at(const hazard *fitted, int64_t row, int64_t arm, int cell) {
    const double risk =
        fitted->risks
            ? fitted->risks[(row * fitted->arms + arm) * PERIODS + fitted->time.of_cell[cell]]
            : 1;
    const double chance = risk * fitted->baseline[arm * fitted->time.cell_count + cell];
    return chance < 1 ? chance : 1;
}

#endif
