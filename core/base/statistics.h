/* The little statistics that tables need. */
#ifndef CORE_BASE_STATISTICS_H
#define CORE_BASE_STATISTICS_H

#include <stdint.h>

typedef struct {
    int64_t count;
    double mean;           /* NAN without values */
    double standard_error; /* NAN without two */
} sample_mean;

/* Passes over NAN. */
sample_mean mean_of(const double *values, int64_t count);

void sort_numbers(double *values, int64_t count);

/* The central interval that holds a further draw with probability `level`. Reorders the draws. */
void central_interval(double *draws, int64_t count, double level, double *low, double *high);

/* The t for which Student's distribution has `level` between -t and t. */
double student_half_width(double level, int64_t degrees);

#endif
