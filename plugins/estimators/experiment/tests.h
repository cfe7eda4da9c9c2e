/* Intervals and p-values, for one look at the data or for any number of looks. */
#ifndef EXPERIMENT_TESTS_H
#define EXPERIMENT_TESTS_H

#include <elsewise/sdk/inference.h>

typedef struct {
    double level;
    int64_t planned; /* the units at which a sequence is tightest; 0 for one look */
} testing;

#define ONE_LOOK ((testing){0})

/* The standard errors from the middle of the interval to its end. */
double critical_value(testing rule, ew_estimated_mean difference);

double p_value_of(testing rule, ew_estimated_mean difference);

/* With its interval and p-value. */
ew_estimate test_difference(testing rule, ew_estimated_mean difference);

/* The least true difference that would be found four times in five. */
double detectable(testing rule, ew_estimated_mean difference);

/* The difference in percent of `base`, which has that variance, and that covariance with it. */
ew_estimate test_lift(testing rule, ew_estimated_mean difference, double base, double variance,
                      double covariance);

#endif
