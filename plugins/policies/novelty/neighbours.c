/* Two distances. Among many columns, one that is out of range hardly moves the distance in all of
 * them, so each column is also measured alone. The distance in all columns is Mahalanobis's, which
 * sees a usual value in an unusual combination. */
#include "neighbours.h"

#include <cblas.h>
#include <elsewise/sdk/statistics.h>
#include <lapacke.h>
#include <math.h>

/* A distance is to the NEAREST-th neighbour, not counting one exact match: a training row's self.
 */
enum { NEAREST = 3, WIDEST_WHITENED = 256 };

/* In scaled units: what is added to each variance, and to each distance before its logarithm. */
static const double ridge = 0.02, least_distance = 0.01;

static const double least_spread = 0.05;

static int64_t wanted_neighbours(const neighbours *arm) {
    return arm->count > NEAREST ? NEAREST : arm->count - 1;
}

static double column_distance(const neighbours *arm, const double *sorted, double value) {
    int64_t above = 0;
    for (int64_t span = arm->count; span > 1; span -= span / 2)
        above += sorted[above + span / 2 - 1] < value ? span / 2 : 0;
    above += sorted[above] < value;
    int64_t below = above - 1;
    above += above < arm->count && sorted[above] == value;
    double distance = 0;
    for (int64_t taken = 0; taken < wanted_neighbours(arm); taken++) {
        const double down = below >= 0 ? value - sorted[below] : INFINITY;
        const double up = above < arm->count ? sorted[above] - value : INFINITY;
        distance = down < up ? down : up;
        below -= down < up;
        above += down >= up;
    }
    return distance;
}

static void whiten(const neighbours *arm, const float *row, double *whitened) {
    for (int64_t i = 0; i < arm->width; i++)
        whitened[i] = row[i];
    if (arm->factor)
        cblas_dtrsv(CblasColMajor, CblasLower, CblasNoTrans, CblasNonUnit, arm->width, arm->factor,
                    arm->width, whitened, 1);
}

static double row_distance(const neighbours *arm, const float *row, double *scratch) {
    double *whitened = scratch + arm->count, nearest[NEAREST + 1];
    whiten(arm, row, whitened);
    cblas_dgemv(CblasRowMajor, CblasNoTrans, arm->count, arm->width, -2, arm->whitened, arm->width,
                whitened, 1, 0, scratch, 1);
    const double own = cblas_ddot(arm->width, whitened, 1, whitened, 1);
    for (int i = 0; i <= NEAREST; i++)
        nearest[i] = INFINITY;
    for (int64_t other = 0; other < arm->count; other++) {
        const double square = own + scratch[other] + arm->squares[other];
        if (square >= nearest[NEAREST])
            continue;
        int place = NEAREST;
        for (; place > 0 && nearest[place - 1] > square; place--)
            nearest[place] = nearest[place - 1];
        nearest[place] = square;
    }
    const int64_t place = wanted_neighbours(arm) - (nearest[0] > 1e-10 * (1 + own));
    return sqrt(fmax(nearest[place > 0 ? place : 0], 0));
}

static void log_distances(const neighbours *arm, const float *row, double *scratch,
                          double distances[DISTANCE_COUNT]) {
    double farthest = 0;
    for (int64_t i = 0; i < arm->width; i++)
        farthest = fmax(farthest, column_distance(arm, arm->sorted + i * arm->count, row[i]));
    distances[IN_ONE_COLUMN] = log(least_distance + farthest);
    distances[IN_ALL_COLUMNS] = log(least_distance + row_distance(arm, row, scratch));
}

/* Leaves `whitened` spoilt. */
static ew_status factor_covariance(const ew_host *host, neighbours *arm) {
    const int64_t count = arm->count, width = arm->width;
    arm->factor = EW_NEW(host, double, width *width);
    if (!arm->factor)
        return EW_FAILED;
    for (int64_t i = 0; i < width; i++) {
        const double mean = ew_mean_of(arm->sorted + i * count, count).mean;
        for (int64_t row = 0; row < count; row++)
            arm->whitened[row * width + i] = arm->rows[row * width + i] - mean;
        /* Few rows leave directions unseen by chance, and new rows would look far along them. */
        arm->factor[i * (width + 1)] = ridge + (double)width / count;
    }
    cblas_dsyrk(CblasColMajor, CblasLower, CblasNoTrans, width, count, 1.0 / count, arm->whitened,
                width, 1, arm->factor, width);
    if (LAPACKE_dpotrf_work(LAPACK_COL_MAJOR, 'L', width, arm->factor, width))
        return EW_FAIL(host, "novelty could not factor the covariance of the training rows");
    return EW_OK;
}

static ew_status measure_own_rows(const ew_host *host, neighbours *arm) {
    const int64_t count = arm->count;
    double *own = EW_NEW(host, double, DISTANCE_COUNT *count + count + arm->width);
    if (!own)
        return EW_FAILED;
    for (int64_t row = 0; row < count; row++) {
        double distances[DISTANCE_COUNT];
        log_distances(arm, arm->rows + row * arm->width, own + DISTANCE_COUNT * count, distances);
        for (int kind = 0; kind < DISTANCE_COUNT; kind++)
            own[kind * count + row] = distances[kind];
    }
    for (int kind = 0; kind < DISTANCE_COUNT; kind++) {
        double *sorted = own + kind * count;
        ew_sort_numbers(sorted, count);
        arm->high[kind] = sorted[count * 9 / 10];
        arm->spread[kind] = fmax(sorted[count * 99 / 100] - arm->high[kind], least_spread);
    }
    host->release(host, own);
    return EW_OK;
}

ew_status neighbours_prepare(const ew_host *host, neighbours *arm) {
    const int64_t count = arm->count, width = arm->width;
    arm->sorted = EW_NEW(host, double, (2 * width + 1) * count);
    if (!arm->sorted)
        return EW_FAILED;
    arm->whitened = arm->sorted + width * count;
    arm->squares = arm->whitened + width * count;
    for (int64_t i = 0; i < width; i++) {
        for (int64_t row = 0; row < count; row++)
            arm->sorted[i * count + row] = arm->rows[row * width + i];
        ew_sort_numbers(arm->sorted + i * count, count);
    }
    if (width <= WIDEST_WHITENED)
        EW_TRY(factor_covariance(host, arm));
    for (int64_t row = 0; row < count; row++) {
        double *whitened = arm->whitened + row * width;
        whiten(arm, arm->rows + row * width, whitened);
        arm->squares[row] = cblas_ddot(width, whitened, 1, whitened, 1);
    }
    return measure_own_rows(host, arm);
}

double neighbours_score(const neighbours *arm, const float *row, double *scratch) {
    double distances[DISTANCE_COUNT], score = -INFINITY;
    log_distances(arm, row, scratch, distances);
    for (int kind = 0; kind < DISTANCE_COUNT; kind++)
        score = fmax(score, (distances[kind] - arm->high[kind]) / arm->spread[kind]);
    return score;
}
