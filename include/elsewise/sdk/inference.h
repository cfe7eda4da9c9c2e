/* The one way to make an interval: a weighted mean of one score for each row, with a standard error
 * from the jackknife that leaves out each cluster in turn. Without clusters, each row is its own.
 * With crossed clusters, the variance is that by the first kind, plus that by the second, less that
 * by their pairs (Cameron, Gelbach and Miller 2011), and at least that by either kind alone.
 *
 * For a smooth function of means, give each row the estimate plus its influence. A row whose score
 * is NAN takes no part, which is how to ask about a subgroup. */
#ifndef ELSEWISE_SDK_INFERENCE_H
#define ELSEWISE_SDK_INFERENCE_H

#include <elsewise/estimator.h>
#include <elsewise/sdk/rows.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The traits of an estimator whose intervals all come from here. */
enum {
    EW_SAMPLING_TRAITS =
        EW_ESTIMATOR_WEIGHTS | EW_ESTIMATOR_CLUSTERS | EW_ESTIMATOR_CROSSED_CLUSTERS
};

/* An instrument is weak if its first-stage F is under this (Staiger and Stock 1997). */
enum { EW_STRONG_F = 10 };

/* The ways of dividing rows into clusters. Unless they are crossed, there is only the first. */
enum { EW_FIRST_WAY, EW_SECOND_WAY, EW_BY_PAIRS, EW_CROSSED_WAYS };

/* How the rows were sampled. It has room to work in, so tasks cannot share one. Neither it nor
 * ew_measured ever grows. */
typedef struct {
    int64_t count;
    const double *weights; /* NULL if they are equal */

    /* Count x ways, and NULL if the rows are independent. All ways' clusters are numbered in one
     * run, in which each way has those from its start to the next. */
    const int32_t *clusters;
    int64_t ways, starts[EW_CROSSED_WAYS + 1], cluster_limit;
    double *totals;
} ew_sampling;

ew_status ew_sampling_of(const ew_host *host, const ew_rows *rows, ew_sampling *sample);

typedef struct {
    double value;          /* NAN without rows */
    double standard_error; /* NAN without two clusters */
    double degrees;        /* of freedom: fewer where a few clusters hold most of the weight */
    double skewness;       /* of the estimate, not of the rows */
    int64_t rows;
    int64_t clusters; /* of the kind that has fewer, if they are crossed */
} ew_estimated_mean;

ew_estimated_mean ew_weighted_mean(const ew_sampling *sample, const double *scores);

/* The weighted sum of `scores` over that of `shares`, which NULL makes 1 for every row. */
ew_estimated_mean ew_weighted_ratio(const ew_sampling *sample, const double *scores,
                                    const double *shares);

/* The same as ew_weighted_mean, for sums and differences of means with weights of their own. It
 * fills `cluster_limit` shifts, which add and subtract as the means do. */
ew_estimated_mean ew_mean_with_shifts(const ew_sampling *sample, const double *scores,
                                      double *shifts);

double ew_variance_of_shifts(const ew_sampling *sample, const double *shifts);

/* The covariance that gives the two means' difference its variance. */
double ew_covariance_of_shifts(const ew_sampling *sample, const double *first,
                               const double *second);

/* Of `count` means, whose shifts lie end to end. It fills the upper triangle, in LAPACK's order,
 * and sets no floor under the variances. */
void ew_covariance_matrix(const ew_sampling *sample, const double *shifts, int count,
                          double *matrix);

/* Those of one way that have a row. */
int64_t ew_count_clusters(const ew_sampling *sample, int64_t way);

/* Of the two weighted means. Of a mean with itself, it is the square of its standard error. */
double ew_covariance_of_means(const ew_sampling *sample, const double *first, const double *second);

/* The standard errors from the middle of Student's interval to its end. */
double ew_critical_value(double level, double degrees);

/* Student's interval, with `size` set and the names left to the caller. It has no standard error
 * and no interval if the mean has no standard error. */
ew_estimate ew_interval_of(ew_estimated_mean mean, double level);

#ifdef __cplusplus
}
#endif

#endif
