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
        above += (sorted[above + span / 2 - 1] < value) * (span / 2);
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

static void whiten(const neighbours *arm, const float *rows, int64_t count, double *whitened) {
    for (int64_t i = 0; i < count * arm->width; i++)
        whitened[i] = rows[i];
    for (int64_t row = 0; arm->factor && row < count; row++)
        cblas_dtrsv(CblasColMajor, CblasLower, CblasNoTrans, CblasNonUnit, arm->width, arm->factor,
                    arm->width, whitened + row * arm->width, 1);
}

/* `products` are the whitened row's with each of the arm's. */
static double row_distance(const neighbours *arm, const double *whitened, const double *products) {
    double nearest[NEAREST + 1];
    const double own = cblas_ddot(arm->width, whitened, 1, whitened, 1);
    for (int i = 0; i <= NEAREST; i++)
        nearest[i] = INFINITY;
    for (int64_t other = 0; other < arm->count; other++) {
        const double square = own - 2 * products[other] + arm->squares[other];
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

/* Fills DISTANCE_COUNT x count. All the rows meet one column while it is in the cache. */
static ew_status log_distances(const ew_host *host, const neighbours *arm, const float *rows,
                               int64_t count, double *distances) {
    const int64_t width = arm->width;
    double *whitened = EW_NEW(host, double, (width + arm->count) * count);
    if (!whitened)
        return EW_FAILED;
    double *products = whitened + width * count;
    double *in_one = distances + IN_ONE_COLUMN * count,
           *in_all = distances + IN_ALL_COLUMNS * count;
    for (int64_t i = 0; i < width; i++)
        for (int64_t row = 0; row < count; row++) {
            const double distance =
                column_distance(arm, arm->sorted + i * arm->count, rows[row * width + i]);
            in_one[row] = i == 0 || distance > in_one[row] ? distance : in_one[row];
        }
    whiten(arm, rows, count, whitened);
    cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasTrans, count, arm->count, width, 1, whitened,
                width, arm->whitened, width, 0, products, arm->count);
    for (int64_t row = 0; row < count; row++)
        in_all[row] = row_distance(arm, whitened + row * width, products + row * arm->count);
    for (int64_t i = 0; i < DISTANCE_COUNT * count; i++)
        distances[i] = log(least_distance + distances[i]);
    host->release(host, whitened);
    return EW_OK;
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
    double *own = EW_NEW(host, double, DISTANCE_COUNT *count);
    if (!own)
        return EW_FAILED;
    EW_TRY(log_distances(host, arm, arm->rows, count, own));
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
    whiten(arm, arm->rows, count, arm->whitened);
    for (int64_t row = 0; row < count; row++) {
        const double *whitened = arm->whitened + row * width;
        arm->squares[row] = cblas_ddot(width, whitened, 1, whitened, 1);
    }
    return measure_own_rows(host, arm);
}

ew_status neighbours_score(const ew_host *host, const neighbours *arm, const float *rows,
                           int64_t count, double *scores) {
    double *distances = EW_NEW(host, double, DISTANCE_COUNT *count);
    if (!distances)
        return EW_FAILED;
    EW_TRY(log_distances(host, arm, rows, count, distances));
    for (int64_t row = 0; row < count; row++) {
        scores[row] = -INFINITY;
        for (int kind = 0; kind < DISTANCE_COUNT; kind++)
            scores[row] = fmax(scores[row], (distances[kind * count + row] - arm->high[kind]) /
                                                arm->spread[kind]);
    }
    host->release(host, distances);
    return EW_OK;
}
