#include <elsewise/sdk/inference.h>

#include <cblas.h>
#include <elsewise/sdk/statistics.h>
#include <math.h>
#include <string.h>

/* `totals` has room for this many arrays, of a value for each cluster. */
enum { FIRST_SHIFTS, SECOND_SHIFTS, SHARES, SIZES, TOTAL_COUNT };

/* The rows of each cluster of the first kind are visited together, so a pair is new if its second
 * cluster was last seen with another first. */
static ew_status cross_clusters(const ew_host *host, const int32_t *given, ew_sampling *sample) {
    const int64_t firsts = ew_cluster_limit(given, sample->count, 2);
    const int64_t seconds = ew_cluster_limit(given + 1, sample->count, 2);
    int32_t *clusters = EW_NEW(host, int32_t, (EW_CROSSED_WAYS * sample->count));
    int64_t *heads = EW_NEW(host, int64_t, firsts + sample->count + seconds); /* rows, from 1 */
    if (!clusters || !heads)
        return EW_FAILED;
    int64_t *links = heads + firsts, *last_pairs = links + sample->count, next = firsts + seconds;
    for (int64_t i = 0; i < sample->count; i++) {
        links[i] = heads[given[2 * i]];
        heads[given[2 * i]] = i + 1;
    }
    for (int32_t first = 0; first < firsts; first++) {
        const int64_t own_pairs = next;
        for (int64_t i = heads[first] - 1; i >= 0; i = links[i] - 1) {
            const int32_t second = given[2 * i + 1];
            last_pairs[second] = last_pairs[second] < own_pairs ? next++ : last_pairs[second];
            clusters[EW_CROSSED_WAYS * i + EW_FIRST_WAY] = first;
            clusters[EW_CROSSED_WAYS * i + EW_SECOND_WAY] = (int32_t)(firsts + second);
            clusters[EW_CROSSED_WAYS * i + EW_BY_PAIRS] = (int32_t)last_pairs[second];
        }
    }
    host->release(host, heads);
    *sample = (ew_sampling){sample->count, sample->weights, clusters, EW_CROSSED_WAYS,
                            .starts = {0, firsts, firsts + seconds, next}};
    return EW_OK;
}

ew_status ew_sampling_of(const ew_host *host, const ew_rows *rows, ew_sampling *sample) {
    const int64_t limit =
        rows->clusters ? ew_cluster_limit(rows->clusters, rows->count, 1) : rows->count;
    *sample = (ew_sampling){rows->count, rows->weights, rows->clusters, 1, .starts = {0, limit}};
    if (rows->crossed_clusters)
        EW_TRY(cross_clusters(host, rows->crossed_clusters, sample));
    sample->cluster_limit = sample->starts[sample->ways];
    sample->totals = EW_NEW(host, double, (TOTAL_COUNT * sample->cluster_limit));
    return sample->totals ? EW_OK : EW_FAILED;
}

static double *totals_at(const ew_sampling *sample, int which) {
    return sample->totals + which * sample->cluster_limit;
}

static int64_t cluster_of(const ew_sampling *sample, int64_t row, int64_t way) {
    return sample->clusters ? sample->clusters[row * sample->ways + way] : row;
}

static double sign_of(int64_t way) {
    return way == EW_BY_PAIRS ? -1 : 1;
}

int64_t ew_count_clusters(const ew_sampling *sample, int64_t way) {
    double *seen = memset(totals_at(sample, SIZES), 0, sample->cluster_limit * sizeof(double));
    int64_t count = 0;
    for (int64_t i = 0; i < sample->count; i++)
        count += seen[cluster_of(sample, i, way)]++ == 0;
    return count;
}

/* Fills one way's `shifts` with how far the ratio falls when each cluster is left out, scaled so
 * that their squares add up to the jackknife's variance. Gives the ratio, the counts and the
 * degrees of freedom, which are Kish's effective number of clusters, less one. */
static ew_estimated_mean leave_each_out(const ew_sampling *sample, int64_t way,
                                        const double *scores, const double *shares,
                                        double *shifts) {
    double *own_shares = totals_at(sample, SHARES), *sizes = totals_at(sample, SIZES);
    const int64_t start = sample->starts[way], end = sample->starts[way + 1];
    for (int64_t c = start; c < end; c++)
        shifts[c] = own_shares[c] = sizes[c] = 0;
    ew_estimated_mean ratio = {0};
    double total = 0, total_share = 0, size = 0, size_squares = 0;
    for (int64_t i = 0; i < sample->count; i++) {
        if (isnan(scores[i]))
            continue;
        const int64_t cluster = cluster_of(sample, i, way);
        const double weight = sample->weights ? sample->weights[i] : 1;
        const double share = shares ? weight * shares[i] : weight;
        ratio.rows++;
        ratio.clusters += sizes[cluster] == 0;
        sizes[cluster] += weight;
        shifts[cluster] += weight * scores[i];
        own_shares[cluster] += share;
        total += weight * scores[i];
        total_share += share;
    }
    ratio.value = total_share != 0 ? total / total_share : NAN;
    const double scale = sqrt(1 - 1.0 / fmax(ratio.clusters, 1));
    for (int64_t c = start; c < end; c++) {
        const double rest = total_share - own_shares[c];
        shifts[c] = fabs(rest) > 1e-12 * fabs(total_share)
                        ? scale * (shifts[c] - ratio.value * own_shares[c]) / rest
                        : NAN;
        size += sizes[c];
        size_squares += sizes[c] * sizes[c];
    }
    ratio.degrees = ratio.clusters > 1 ? fmax(size * size / size_squares - 1, 1) : 1;
    return ratio;
}

/* Of `first` times one mean plus `second` times another. */
static double variance_of_sum(const ew_sampling *sample, double first, const double *first_shifts,
                              double second, const double *second_shifts) {
    double variance = 0, least = 0;
    for (int64_t way = 0; way < sample->ways; way++) {
        double squares = 0;
        for (int64_t c = sample->starts[way]; c < sample->starts[way + 1]; c++)
            squares += pow(first * first_shifts[c] + second * second_shifts[c], 2);
        variance += sign_of(way) * squares;
        least = way == EW_BY_PAIRS ? least : fmax(least, squares);
    }
    return variance < least ? least : variance;
}

double ew_variance_of_shifts(const ew_sampling *sample, const double *shifts) {
    return variance_of_sum(sample, 1, shifts, 0, shifts);
}

double ew_covariance_of_shifts(const ew_sampling *sample, const double *first,
                               const double *second) {
    return (ew_variance_of_shifts(sample, first) + ew_variance_of_shifts(sample, second) -
            variance_of_sum(sample, 1, first, -1, second)) /
           2;
}

void ew_covariance_matrix(const ew_sampling *sample, const double *shifts, int count,
                          double *matrix) {
    for (int64_t way = 0; way < sample->ways; way++)
        cblas_dsyrk(CblasColMajor, CblasUpper, CblasTrans, count,
                    (int)(sample->starts[way + 1] - sample->starts[way]), sign_of(way),
                    shifts + sample->starts[way], (int)sample->cluster_limit, way > 0, matrix,
                    count);
}

/* One large score needs no allowance in the degrees of freedom, since it raises the standard error
 * as much as it moves the mean. */
static ew_estimated_mean jackknife(const ew_sampling *sample, const double *scores,
                                   const double *shares, double *shifts) {
    ew_estimated_mean ratio = leave_each_out(sample, EW_FIRST_WAY, scores, shares, shifts);
    if (sample->ways == EW_CROSSED_WAYS) {
        const ew_estimated_mean other =
            leave_each_out(sample, EW_SECOND_WAY, scores, shares, shifts);
        ratio.clusters = other.clusters < ratio.clusters ? other.clusters : ratio.clusters;
        ratio.degrees = fmin(ratio.degrees, other.degrees);
        leave_each_out(sample, EW_BY_PAIRS, scores, shares, shifts);
    }
    ratio.standard_error = ratio.clusters > 1 ? sqrt(ew_variance_of_shifts(sample, shifts)) : NAN;
    for (int64_t way = 0; ratio.standard_error > 0 && way < sample->ways; way++)
        for (int64_t c = sample->starts[way]; c < sample->starts[way + 1]; c++) {
            const double part = shifts[c] / ratio.standard_error;
            ratio.skewness += sign_of(way) * part * part * part;
        }
    return ratio;
}

ew_estimated_mean ew_weighted_ratio(const ew_sampling *sample, const double *scores,
                                    const double *shares) {
    return jackknife(sample, scores, shares, totals_at(sample, FIRST_SHIFTS));
}

ew_estimated_mean ew_weighted_mean(const ew_sampling *sample, const double *scores) {
    return ew_weighted_ratio(sample, scores, NULL);
}

ew_estimated_mean ew_mean_with_shifts(const ew_sampling *sample, const double *scores,
                                      double *shifts) {
    return jackknife(sample, scores, NULL, shifts);
}

/* The correlation is found from the variances of the standardised means' sum and difference. So it
 * has no unit, and stays within 1 of 0 where crossed clusters meet their floor. */
double ew_covariance_of_means(const ew_sampling *sample, const double *first,
                              const double *second) {
    double *a = totals_at(sample, FIRST_SHIFTS), *b = totals_at(sample, SECOND_SHIFTS);
    const double errors[] = {ew_mean_with_shifts(sample, first, a).standard_error,
                             ew_mean_with_shifts(sample, second, b).standard_error};
    const double product = errors[0] * errors[1];
    if (!(product > 0))
        return product;
    const double sum = variance_of_sum(sample, 1 / errors[0], a, 1 / errors[1], b);
    const double difference = variance_of_sum(sample, 1 / errors[0], a, -1 / errors[1], b);
    return product * (sum - difference) / (sum + difference);
}

double ew_critical_value(double level, double degrees) {
    return ew_student_quantile((1 + level) / 2, fmax(degrees, 1));
}

ew_estimate ew_interval_of(ew_estimated_mean mean, double level) {
    const double half_width = ew_critical_value(level, mean.degrees) * mean.standard_error;
    return (ew_estimate){.size = sizeof(ew_estimate),
                         .value = mean.value,
                         .standard_error = mean.standard_error,
                         .low = mean.value - half_width,
                         .high = mean.value + half_width};
}
