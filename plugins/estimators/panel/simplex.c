/* Frank and Wolfe's method, with exact steps. A short first run shows which weights matter, and the
 * long one starts from those alone, which keeps the weights sparse. */
#include "simplex.h"

#include <cblas.h>
#include <math.h>

enum { FIRST_STEPS = 100, MOST_STEPS = 10000 };

/* As the weights add up to 1, the loss is w' G w, where G is the Gram matrix of the columns less
 * the target, plus the ridge. So a step costs one column of G. */
static void descend(int count, const double *gram, int steps, double tolerance, double *weights,
                    double *slopes) {
    cblas_dsymv(CblasColMajor, CblasUpper, count, 1, gram, count, weights, 1, 0, slopes, 1);
    double loss = cblas_ddot(count, weights, 1, slopes, 1);
    for (int k = 0; k < steps; k++) {
        int64_t best = 0;
        for (int j = 1; j < count; j++)
            best = slopes[j] < slopes[best] ? j : best;
        const double *column = gram + best * count;
        const double fall = loss - slopes[best], curvature = loss - 2 * slopes[best] + column[best];
        if (!(fall > 0 && curvature > 0))
            return;
        const double step = fmin(fall / curvature, 1), gain = step * (2 * fall - step * curvature);
        for (int j = 0; j < count; j++) {
            weights[j] *= 1 - step;
            slopes[j] += step * (column[j] - slopes[j]);
        }
        weights[best] += step;
        loss -= gain;
        if (k > 0 && gain <= tolerance * tolerance)
            return;
    }
}

static void keep_the_largest(int count, double *weights) {
    const double least = weights[cblas_idamax(count, weights, 1)] / 4;
    for (int j = 0; j < count; j++)
        weights[j] = weights[j] > least ? weights[j] : 0;
    cblas_dscal(count, 1 / cblas_dasum(count, weights, 1), weights, 1);
}

ew_status fit_simplex(const ew_host *host, const simplex_problem *problem, double *weights) {
    const int64_t count = problem->count, length = problem->length;
    double *gram = EW_NEW(host, double, (count * (count + length + 1)));
    if (!gram)
        return EW_FAILED;
    double *gaps = gram + count * count, *slopes = gaps + count * length;
    for (int64_t j = 0; j < count; j++) {
        double *gap = gaps + j * length, mean = 0;
        for (int64_t i = 0; i < length; i++) {
            gap[i] =
                problem->table[i * problem->step + j * problem->column_step] - problem->target[i];
            mean += gap[i] / (double)length;
        }
        for (int64_t i = 0; i < length && problem->has_intercept; i++)
            gap[i] -= mean;
        weights[j] = 1.0 / (double)count;
    }
    cblas_dgemm(CblasColMajor, CblasTrans, CblasNoTrans, problem->count, problem->count,
                problem->length, 1.0 / (double)length, gaps, problem->length, gaps, problem->length,
                0, gram, problem->count);
    for (int64_t j = 0; j < count; j++)
        gram[j * count + j] += problem->ridge * problem->ridge;
    descend(problem->count, gram, FIRST_STEPS, problem->tolerance, weights, slopes);
    keep_the_largest(problem->count, weights);
    descend(problem->count, gram, MOST_STEPS, problem->tolerance, weights, slopes);
    host->release(host, gram);
    return EW_OK;
}
