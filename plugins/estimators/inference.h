/* The one way to make an interval: a weighted mean of one score for each row, with a standard error
 * from the jackknife that leaves out each cluster in turn. Without clusters, each row is its own.
 *
 * For a smooth function of means, give each row the estimate plus its influence. A row whose score
 * is NAN takes no part, which is how to ask about a subgroup. */
#ifndef ESTIMATORS_INFERENCE_H
#define ESTIMATORS_INFERENCE_H

#include <elsewise/estimator.h>

/* How the rows were sampled. It has room to work in, so tasks cannot share one. */
typedef struct {
    int64_t count;
    const double *weights;   /* NULL if they are equal */
    const int32_t *clusters; /* NULL if the rows are independent */
    int64_t cluster_limit;
    double *totals;
} sampling;

ew_status sampling_of(const ew_host *host, const ew_rows *rows, sampling *sample);

static inline double weight_of(const ew_rows *rows, int64_t row) {
    return rows->weights ? rows->weights[row] : 1;
}

typedef struct {
    double value;          /* NAN without rows */
    double standard_error; /* NAN without two clusters */
    double degrees;        /* of freedom: fewer where a few clusters hold most of the weight */
    double skewness;       /* of the estimate, not of the rows */
    int64_t rows, clusters;
} measured;

measured weighted_mean(const sampling *sample, const double *scores);

/* The weighted sum of `scores` over that of `shares`, which NULL makes 1 for every row. */
measured weighted_ratio(const sampling *sample, const double *scores, const double *shares);

/* The same as weighted_mean, for sums and differences of means with weights of their own. It fills
 * `cluster_limit` shifts, whose products add up to the covariances. */
measured mean_with_shifts(const sampling *sample, const double *scores, double *shifts);

/* Of the two weighted means. Of a mean with itself, it is the square of its standard error. */
double covariance_of_means(const sampling *sample, const double *first, const double *second);

/* The standard errors from the middle of Student's interval to its end. */
double critical_value(double level, double degrees);

/* Student's interval, with `size` set and the names left to the caller. It has no standard error
 * and no interval if the mean has no standard error. */
ew_estimate interval_of(measured mean, double level);

#endif
