/* Ordinary files with a trap in them, tried as a new user would: `init`, and then `run` unedited.
 */
#ifndef TESTS_CASES_STUDY_H
#define TESTS_CASES_STUDY_H

#include <elsewise/sdk/random.h>
#include <math.h>

#include "support.h"

enum { SEEDS = 3, PLAIN_ROWS = 1500 };

/* A row of the plain study, in which `a` confounds an effect of 2. */
typedef struct {
    int row, t;
    double a, b, y;
    ew_random *random;
} person;

/* Gives a row's line, without its end. */
typedef const char *row_writer(person *who);

const char *write_study(const char *header, int rows, int seed, row_writer *write);

/* 1 with a chance that rises with `pull`. */
int chosen(ew_random *random, double pull);

/* A normal draw that is the same for all of a group's rows. `trait` tells its draws apart. */
double trait_of(int group, int trait);

/* The day on which `value` falls, at 700 days a unit, as strftime writes it. */
const char *day_of(double value, const char *format);

typedef struct {
    const char *pipeline; /* as `init` printed it */
    const char *results;
    const char *messages, *warnings; /* of the run */
    double effect;                   /* by `linear` */
} trial;

/* Runs `init` and then its dataset, with only the model that is quickest to fit. */
trial try_file(const char *path);

/* The same with further options of the dataset, in place of those that `init` gave them. */
trial try_options(const char *path, const char *options);

typedef struct {
    const char *summary;
    double effect, standard_error;
} estimated;

/* Runs that trial's dataset with the default estimator. */
estimated estimate(const trial *tried);

/* The message with which `init` refuses the file. */
const char *init_refusal(const char *path);

#define assert_effect(tried, expected)                                                             \
    cr_assert_float_eq((tried).effect, (expected), 0.25, "the effect is %g:\n%s", (tried).effect,  \
                       (tried).pipeline)
#define assert_no_warning(tried) cr_assert_str_empty((tried).warnings, "%s", (tried).warnings)

#endif
