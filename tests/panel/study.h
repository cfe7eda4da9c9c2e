/* Simulated panels, taken through `init` and `run` as a user takes them. */
#ifndef TESTS_PANEL_STUDY_H
#define TESTS_PANEL_STUDY_H

#include "support/support.h"

#include <math.h>
#include <stdbool.h>

#define PANEL "--unit unit --period year --treatment t --outcome y"

/* A world finds `x` drawn for the unit, `y` at the unit's level plus noise, and `w` at 1. It sets
 * `first`, the period of adoption or 0, and adds to `y`. */
typedef struct {
    int unit, period, first;
    double x, y, w;
    bool is_absent;
} cell;

typedef void world(cell *row);

static inline bool is_on(const cell *row) {
    return row->first && row->period >= row->first;
}

/* The columns are unit, year (2000 plus the period), day (a date), first, t, y, x, w and pair,
 * which two units share. Only those named in the flags, or as `--covariates`, are used. */
const char *write_panel(world *draw, int units, int periods, double noise);

/* `flags` are parted by spaces. It gives the first step that fails, or the run. */
outcome try_file(const char *path, const char *flags);
outcome analyse(const char *path, const char *flags);
void assert_refused(const char *path, const char *flags, const char *cause);

typedef struct {
    double value, standard_error, low, high;
} estimate;

/* These are about the last study. */
estimate estimate_of(const char *group, const char *quantity);
const char *last_file(const char *name);

#define assert_near(found, wanted, tolerance)                                                      \
    cr_assert(fabs((found) - (wanted)) <= (tolerance), "%.9g is not %.9g", (found),                \
              (double)(wanted))

#endif
