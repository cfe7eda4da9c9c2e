/* Running an experiment as a user would, and reading its estimates. */
#ifndef TESTS_EXPERIMENT_TRIAL_H
#define TESTS_EXPERIMENT_TRIAL_H

#include "cases/study.h"

/* `init --experiment` with these further words, and then `run`. Gives the first that fails. */
outcome try_words(const char *path, const char *const *words);

#define TRY(path, ...)                                                                             \
    try_words(path, (const char *const[]){"--treatment", "t", "--outcome", "y", __VA_ARGS__, NULL})

/* The same, for one that must succeed. */
outcome succeeded(outcome run);
#define ANALYSE(...) succeeded(TRY(__VA_ARGS__))

#define NO_FLAGS NULL

typedef struct {
    double value, standard_error, low, high, p_value; /* NAN where a cell is empty */
} estimate;

/* These are about the last run. A line is named by its arm, group and quantity: "1,all,effect". */
estimate estimate_of(const char *line);
const char *last_file(const char *name);

#endif
