/* How long work will still take, judged by its pace so far. Times are in seconds. */
#ifndef STUDY_PACE_H
#define STUDY_PACE_H

#include <stdbool.h>
#include <stdint.h>

/* Starts zeroed. One process or thread may read it while another writes. */
typedef struct {
    char name[48];
    _Atomic double done, began, advanced; /* `advanced` is when `done` last rose */
} stage_clock;

void stage_advance(stage_clock *stage, const char *name, double done, double now);

/* NAN while the stage has no pace to go by. */
double stage_time_left(const stage_clock *stage, double now);

/* The runs of one model and variant, which take about the same time. */
typedef struct {
    int64_t model; /* kinds with the same one are consecutive, and stand in for each other */
    int64_t unfinished, timed;
    double seconds; /* of the timed ones together */
} run_kind;

typedef struct {
    int64_t kind;
    double seconds, stage_left;
} run_under_way;

typedef struct {
    double seconds;
    bool whole; /* or else it leaves out the models that have finished no run */
} forecast;

forecast study_time_left(const run_kind *kinds, int64_t kind_count, const run_under_way *running,
                         int64_t running_count);

#endif
