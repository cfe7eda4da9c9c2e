#include "inference.h"

#include <elsewise/sdk/statistics.h>
#include <math.h>
#include <string.h>

/* `totals` has room for this many arrays, of a value for each cluster. */
enum { FIRST_SHIFTS, SECOND_SHIFTS, SHARES, SIZES, TOTAL_COUNT };

ew_status sampling_of(const ew_host *host, const ew_rows *rows, sampling *sample) {
    int64_t limit = rows->clusters ? 0 : rows->count;
    for (int64_t i = 0; rows->clusters && i < rows->count; i++)
        limit = rows->clusters[i] < limit ? limit : rows->clusters[i] + 1;
    *sample = (sampling){rows->count, rows->weights, rows->clusters, limit,
                         EW_NEW(host, double, (TOTAL_COUNT * limit))};
    return sample->totals ? EW_OK : EW_FAILED;
}

static double *totals_at(const sampling *sample, int which) {
    return sample->totals + which * sample->cluster_limit;
}

/* Fills `shifts` with how far the ratio falls when each cluster is left out, scaled so that their
 * squares add up to the jackknife's variance. Gives the ratio and the counts. */
static measured leave_each_out(const sampling *sample, const double *scores, const double *shares,
                               double *shifts) {
    double *own_shares = totals_at(sample, SHARES), *sizes = totals_at(sample, SIZES);
    memset(shifts, 0, sample->cluster_limit * sizeof *shifts);
    memset(own_shares, 0, 2 * sample->cluster_limit * sizeof *own_shares);
    measured ratio = {0};
    double total = 0, total_share = 0;
    for (int64_t i = 0; i < sample->count; i++) {
        if (isnan(scores[i]))
            continue;
        const int64_t cluster = sample->clusters ? sample->clusters[i] : i;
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
    for (int64_t c = 0; c < sample->cluster_limit; c++) {
        const double rest = total_share - own_shares[c];
        shifts[c] = fabs(rest) > 1e-12 * fabs(total_share)
                        ? scale * (shifts[c] - ratio.value * own_shares[c]) / rest
                        : NAN;
    }
    return ratio;
}

/* The degrees of freedom are Kish's effective number of clusters, less one. One large score needs
 * no further allowance, since it raises the standard error as much as it moves the mean. */
measured weighted_ratio(const sampling *sample, const double *scores, const double *shares) {
    double *shifts = totals_at(sample, FIRST_SHIFTS);
    measured ratio = leave_each_out(sample, scores, shares, shifts);
    const double *sizes = totals_at(sample, SIZES);
    double variance = 0, size = 0, size_squares = 0;
    for (int64_t c = 0; c < sample->cluster_limit; c++) {
        variance += shifts[c] * shifts[c];
        size += sizes[c];
        size_squares += sizes[c] * sizes[c];
    }
    ratio.standard_error = ratio.clusters > 1 ? sqrt(variance) : NAN;
    ratio.degrees = ratio.clusters > 1 ? fmax(size * size / size_squares - 1, 1) : 1;
    for (int64_t c = 0; ratio.standard_error > 0 && c < sample->cluster_limit; c++) {
        const double part = shifts[c] / ratio.standard_error;
        ratio.skewness += part * part * part;
    }
    return ratio;
}

measured weighted_mean(const sampling *sample, const double *scores) {
    return weighted_ratio(sample, scores, NULL);
}

measured mean_with_shifts(const sampling *sample, const double *scores, double *shifts) {
    const measured mean = weighted_mean(sample, scores);
    memcpy(shifts, totals_at(sample, FIRST_SHIFTS), sample->cluster_limit * sizeof *shifts);
    return mean;
}

double covariance_of_means(const sampling *sample, const double *first, const double *second) {
    double *shifts[] = {totals_at(sample, FIRST_SHIFTS), totals_at(sample, SECOND_SHIFTS)};
    if (leave_each_out(sample, first, NULL, shifts[0]).clusters < 2 ||
        leave_each_out(sample, second, NULL, shifts[1]).clusters < 2)
        return NAN;
    double covariance = 0;
    for (int64_t c = 0; c < sample->cluster_limit; c++)
        covariance += shifts[0][c] * shifts[1][c];
    return covariance;
}

double critical_value(double level, double degrees) {
    return ew_student_quantile((1 + level) / 2, fmax(degrees, 1));
}

ew_estimate interval_of(measured mean, double level) {
    const double half_width = critical_value(level, mean.degrees) * mean.standard_error;
    return (ew_estimate){.size = sizeof(ew_estimate),
                         .value = mean.value,
                         .standard_error = mean.standard_error,
                         .low = mean.value - half_width,
                         .high = mean.value + half_width};
}
