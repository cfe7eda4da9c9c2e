/* The one way to make an interval: a weighted mean of one score for each row, with a standard error
 * from the jackknife that leaves out each cluster in turn. Without clusters, each row is its own.
 * With crossed clusters, the variance is that by the first kind, plus that by the second, less that
 * by their pairs (Cameron, Gelbach and Miller 2011), and at least that by either kind alone.
 *
 * For a smooth function of means, give each row the estimate plus its influence. A row whose score
 * is NAN takes no part, which is how to ask about a subgroup. */
#ifndef ESTIMATORS_INFERENCE_H
#define ESTIMATORS_INFERENCE_H

#include <elsewise/estimator.h>

/* The traits of an estimator whose intervals all come from here. */
enum {
    SAMPLING_TRAITS = EW_ESTIMATOR_WEIGHTS | EW_ESTIMATOR_CLUSTERS | EW_ESTIMATOR_CROSSED_CLUSTERS
};

/* The ways of dividing rows into clusters. Unless they are crossed, there is only the first. */
enum { FIRST_WAY, SECOND_WAY, BY_PAIRS, CROSSED_WAYS };

/* How the rows were sampled. It has room to work in, so tasks cannot share one. */
typedef struct {
    int64_t count;
    const double *weights; /* NULL if they are equal */

    /* Count x ways, and NULL if the rows are independent. All ways' clusters are numbered in one
     * run, in which each way has those from its start to the next. */
    const int32_t *clusters;
    int64_t ways, starts[CROSSED_WAYS + 1], cluster_limit;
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
    int64_t rows;
    int64_t clusters; /* of the kind that has fewer, if they are crossed */
} measured;

measured weighted_mean(const sampling *sample, const double *scores);

/* The weighted sum of `scores` over that of `shares`, which NULL makes 1 for every row. */
measured weighted_ratio(const sampling *sample, const double *scores, const double *shares);

/* The same as weighted_mean, for sums and differences of means with weights of their own. It fills
 * `cluster_limit` shifts, which add and subtract as the means do. */
measured mean_with_shifts(const sampling *sample, const double *scores, double *shifts);

double variance_of_shifts(const sampling *sample, const double *shifts);

/* The covariance that gives the two means' difference its variance. */
double covariance_of_shifts(const sampling *sample, const double *first, const double *second);

/* Of `count` means, whose shifts lie end to end. It fills the upper triangle, in LAPACK's order,
 * and sets no floor under the variances. */
void covariance_matrix(const sampling *sample, const double *shifts, int count, double *matrix);

/* Those of one way that have a row. */
int64_t count_clusters(const sampling *sample, int64_t way);

/* Of the two weighted means. Of a mean with itself, it is the square of its standard error. */
double covariance_of_means(const sampling *sample, const double *first, const double *second);

/* The standard errors from the middle of Student's interval to its end. */
double critical_value(double level, double degrees);

/* Student's interval, with `size` set and the names left to the caller. It has no standard error
 * and no interval if the mean has no standard error. */
ew_estimate interval_of(measured mean, double level);

#endif
