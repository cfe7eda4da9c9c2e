/* Means, intervals and distribution functions. */
#ifndef ELSEWISE_SDK_STATISTICS_H
#define ELSEWISE_SDK_STATISTICS_H

#include <math.h>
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

/* The plain mean, for inner loops: with four sums, no addition waits for the one before it. */
static inline double ew_average(const double *values, int64_t count) {
    double sums[4] = {0};
    int64_t i = 0;
    for (; i + 4 <= count; i += 4)
        for (int lane = 0; lane < 4; lane++)
            sums[lane] += values[i + lane];
    for (; i < count; i++)
        sums[0] += values[i];
    return (sums[0] + sums[1] + sums[2] + sums[3]) / count;
}

void ew_sort_numbers(double *values, int64_t count);

typedef struct {
    double key;
    int64_t index;
} ew_ranked;

/* From the highest key down, and in a tie from the lowest index up. */
void ew_sort_ranked(ew_ranked *items, int64_t count);

/* How many of the rising values are below `limit`: its bin, if they are cuts. The bisection has no
 * branches, which the processor could not foresee. */
static inline int64_t ew_count_below(const double *sorted, int64_t count, double limit) {
    int64_t low = 0;
    for (; count > 1; count -= count / 2)
        low += (sorted[low + count / 2 - 1] < limit) * (count / 2);
    return low + (count > 0 && sorted[low] < limit);
}

static inline int64_t ew_count_floats_below(const float *sorted, int64_t count, float limit) {
    int64_t low = 0;
    for (; count > 1; count -= count / 2)
        low += (sorted[low + count / 2 - 1] < limit) * (count / 2);
    return low + (count > 0 && sorted[low] < limit);
}

/* A saved model should hold no number that is one person's, unless this many share it. */
enum { EW_LEAST_GROUP = 5 };

/* Microaggregation: in each group of so many sorted values, those that fewer share become the
 * group's mean. The last group also takes any left over. The values stay sorted. */
void ew_microaggregate(double *sorted, int64_t count);

/* Moves draws to have the mean `target`. Chances are scaled towards 0 or 1, to stay in range. */
void ew_move_mean(double *draws, int64_t count, double target, int are_chances);

/* The central interval that holds a further draw with probability `level`. Spoils the draws. */
void ew_central_interval(double *draws, int64_t count, double level, double *low, double *high);

/* The probability that has these log odds. */
static inline double ew_expit(double log_odds) {
    return 1 / (1 + exp(-log_odds));
}

/* The standard normal's probability below `z`, and its density there. */
double ew_normal_below(double z);
double ew_normal_density(double z);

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
