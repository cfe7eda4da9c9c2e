/* Means, intervals and distribution functions. */
#ifndef ELSEWISE_SDK_STATISTICS_H
#define ELSEWISE_SDK_STATISTICS_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* It is returned by value, so it never grows. */
typedef struct {
    int64_t count;
    double mean;           /* NAN without values */
    double standard_error; /* NAN without two */
} ew_sample_mean;

/* Passes over NAN. */
ew_sample_mean ew_mean_of(const double *values, int64_t count);

void ew_sort_numbers(double *values, int64_t count);

/* A saved model should hold no number that is one person's, unless this many share it. */
enum { EW_LEAST_GROUP = 5 };

/* Microaggregation: in each group of so many sorted values, those that fewer share become the
 * group's mean. The last group also takes any left over. The values stay sorted. */
void ew_microaggregate(double *sorted, int64_t count);

/* The central interval that holds a further draw with probability `level`. Spoils the draws. */
void ew_central_interval(double *draws, int64_t count, double level, double *low, double *high);

/* The value that has `probability` below it. Degrees of freedom may be fractional, and Student's
 * infinite. */
double ew_normal_quantile(double probability);
double ew_student_quantile(double probability, double degrees);
double ew_chi_squared_quantile(double probability, double degrees);

/* The probability above `f`. The denominator's degrees of freedom may be infinite. */
double ew_f_tail(double f, double numerator_degrees, double denominator_degrees);

/* The t for which Student's distribution has `level` between -t and t. */
double ew_student_half_width(double level, int64_t degrees);

#ifdef __cplusplus
}
#endif

#endif
