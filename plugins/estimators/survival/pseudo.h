/* Pseudo-outcomes: for each row, a stand-in P(t) for whether it outlived t, whose mean given the
 * arm and the covariates is right if either the hazard h of the event is, or the chance G of being
 * uncensored (Rubin and van der Laan 2007). With S the survival that h implies,
 *
 *     P(t) = S(t) (1 - sum over u <= t of (event at u - at risk at u x h(u)) / (S(u) G(u)))
 *
 * which is worked out a cell at a time, and so never divides by S. A row that censoring could not
 * touch has 1 until its event and 0 after. The area under P stands in for min(time, horizon). */
#ifndef SURVIVAL_PSEUDO_H
#define SURVIVAL_PSEUDO_H

#include "hazard.h"

/* A walk along the timeline. The areas are whole once it has reached the horizon. */
typedef struct {
    const timeline *line;
    hazard event, censoring;
    int cell; /* the next */

    double *survival, *survival_area; /* S, rows x arms */
    double *pseudo, *pseudo_area;     /* P, under each row's own arm */
    double *followed;                 /* G, likewise */
    double *masses, *totals;          /* for each arm, to scale 1 / G */
} walk;

/* Unless it is `adjusted`, the pseudo-outcomes of an arm average to Kaplan and Meier's estimate. */
ew_status begin_walk(const ew_host *host, const timeline *line, bool adjusted, uint64_t seed,
                     walk *begun);

void walk_to(walk *along, double time);

/* The share of the rows that had almost no chance of being followed this far. */
double share_unfollowed(const walk *along);

#endif
