/* Simulated studies with a hidden trait, and the lines of their estimates.csv. */
#ifndef TESTS_HIDDEN_STUDY_H
#define TESTS_HIDDEN_STUDY_H

#include "support/support.h"

#include <elsewise/sdk/random.h>
#include <math.h>

/* All but `hidden` are columns. A world finds x, noise and hidden drawn, half the rows `rich`, and
 * `w` at 1. A NAN is written as an empty cell. */
typedef struct {
    int64_t number;
    double x, noise, rich, hidden;
    double t, y, z, before, w, site;
} person;

typedef void world(ew_random *random, person *row);

const char *write_study(world *draw, int64_t rows);

/* `roles` go in the dataset's `with`. The helpers are linear, unless `rest` sets `aipw`. */
outcome try_study(const char *path, const char *roles, const char *rest);

/* The same for a study that must succeed. */
outcome analyse(const char *path, const char *roles, const char *rest);

void assert_refused(outcome run, const char *cause);

typedef struct {
    double value, standard_error, low, high;
} estimate;

/* These two are about the last study. A line is as in "aipw,,1,1,all,effect". */
estimate estimate_of(const char *line);
const char *last_report(void);

/* Runs one of pipelines/ on a published file. */
outcome run_published(const char *pipeline, const char *file, const char *change);

#endif
