/* Generated cohorts, whose lives are exponential, and running them. */
#ifndef TESTS_SURVIVAL_COHORTS_H
#define TESTS_SURVIVAL_COHORTS_H

#include "cases/trial.h"

#define COHORT "a,b,t,y,status"

/* The line of a person who is followed until `end`. */
const char *followed(const person *who, int t, double mean_life, double end);

/* The drug halves the hazard: the mean lives are 1,000 and 2,000. */
const char *censored_trial(person *who);

double restricted_mean(double mean_life, double horizon);

/* A pipeline's start, for a file with the columns of COHORT. `settings` may replace its options. */
const char *cohort_dataset(const char *path, const char *settings);

/* Its `effect` and `withheld` are the design's. */
trial try_cohort(const char *path, const char *settings, const char *rest);

/* The design's estimate, as in "1,all,hazard_ratio". */
interval survival_estimate(const trial *tried, const char *pattern);

#endif
