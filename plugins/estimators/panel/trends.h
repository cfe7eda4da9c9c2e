/* What an event study says as a whole: a band for all its points at once, a test of the earlier
 * trends, and how far the answer holds if trends are not parallel (Rambachan and Roth 2023). */
#ifndef PANEL_TRENDS_H
#define PANEL_TRENDS_H

#include "event_study.h"

enum { MOST_LEADS = 10 };

/* The level that each point's interval needs, for all to hold at once with the chance `level`. */
ew_status band_level(const ew_host *host, const event_study *study, double level, uint64_t seed,
                     double *each);

/* How many periods before the base are seen for at least half of the treated. Earlier ones would
 * compare different cohorts from one period to the next. */
int count_leads(const event_study *study);

typedef struct {
    int leads; /* 0 if there was no test */
    double p;
} trend_test;

trend_test test_earlier_trends(const event_study *study);

/* In these, `target` is an event after adoption, or `study->count` for the overall mean. There must
 * be a lead. */
typedef struct {
    double low, high;
} range;

/* If the gap between the trends moves in each later period by at most `times` its largest earlier
 * move. */
range bound_by_earlier_moves(const event_study *study, int64_t target, double times, double level);

/* The greatest such multiple at which the interval leaves out 0. */
double breakdown_multiple(const event_study *study, int64_t target, double level);

/* If the gap's slope changes by at most `bend` from each period to the next. */
range bound_by_smoothness(const event_study *study, int64_t target, double bend, double level);

#endif
