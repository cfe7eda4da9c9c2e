/* Like the heuristic MDAV: the point farthest from the mean is grouped with the
 * nearest others, and so on inwards, so that no outlier is left to join a distant group. */
#include "groups.h"

#include <cblas.h>
#include <elsewise/sdk/statistics.h>
#include <string.h>

/* The points that have no group yet, side by side and less the mean of all. */
typedef struct {
    int64_t count, width;
    double *points, *squares, *distances;
    int64_t *numbers;
} ungrouped;

static ew_status begin(const ew_host *host, const double *points, ungrouped *left) {
    const int64_t count = left->count, width = left->width;
    left->points = EW_NEW(host, double, (width + 2) * count);
    left->numbers = left->points ? EW_NEW(host, int64_t, count) : NULL;
    if (!left->numbers)
        return EW_FAILED;
    left->squares = left->points + width * count;
    left->distances = left->squares + count;
    for (int64_t j = 0; j < width; j++) {
        double mean = 0;
        for (int64_t i = 0; i < count; i++)
            mean += points[i * width + j] / count;
        for (int64_t i = 0; i < count; i++) {
            const double value = left->points[i * width + j] = points[i * width + j] - mean;
            left->squares[i] += value * value;
        }
    }
    for (int64_t i = 0; i < count; i++)
        left->numbers[i] = i;
    return EW_OK;
}

/* Gives the number of the point of least distance, and moves the last into its place. */
static int64_t take_nearest(ungrouped *left) {
    int64_t nearest = 0;
    for (int64_t i = 1; i < left->count; i++)
        nearest = left->distances[i] < left->distances[nearest] ? i : nearest;
    const int64_t number = left->numbers[nearest], last = --left->count, width = left->width;
    memmove(left->points + nearest * width, left->points + last * width, width * sizeof(double));
    left->squares[nearest] = left->squares[last];
    left->distances[nearest] = left->distances[last];
    left->numbers[nearest] = left->numbers[last];
    return number;
}

ew_status group_points(const ew_host *host, const double *points, int64_t count, int64_t width,
                       int64_t *groups) {
    ungrouped left = {.count = count, .width = width};
    EW_TRY(begin(host, points, &left));
    for (int64_t group = 0; left.count > 0; group++) {
        /* Squared distances from the farthest point, less its own square. */
        const double *farthest = left.points + width * cblas_idamax(left.count, left.squares, 1);
        memcpy(left.distances, left.squares, left.count * sizeof(double));
        cblas_dgemv(CblasRowMajor, CblasNoTrans, left.count, width, -2, left.points, width,
                    farthest, 1, 1, left.distances, 1);
        const int64_t size = left.count / EW_LEAST_GROUP > 1 ? EW_LEAST_GROUP : left.count;
        for (int64_t i = 0; i < size; i++)
            groups[take_nearest(&left)] = group;
    }
    host->release(host, left.points);
    host->release(host, left.numbers);
    return EW_OK;
}
