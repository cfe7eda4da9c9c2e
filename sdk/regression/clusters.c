/* A design effect is the sandwich variance with clusters over that without (Kish 1965). */

#include <cblas.h>
#include <elsewise/sdk/regression.h>
#include <elsewise/sdk/rows.h>
#include <elsewise/sdk/statistics.h>
#include <lapack.h>
#include <math.h>
#include <string.h>

/* `direction` is a coefficient's row of the inverse precision. */
static double design_effect(const ew_regression_problem *problem, const int32_t *clusters,
                            int64_t limit, const ew_regression *fitted, const double *direction,
                            double *scratch) {
    const int width = (int)problem->width;
    double *sums = scratch, *design = scratch + limit, apart = 0, together = 0, seen = 0;
    memset(sums, 0, limit * sizeof *sums);
    for (int64_t row = 0; row < problem->count; row++) {
        double target = 0;
        memset(design, 0, width * sizeof *design);
        const double weight = problem->row(problem->context, row, design, &target);
        if (weight == 0)
            continue;
        const double sum = cblas_ddot(width, design, 1, fitted->coefficients, 1);
        const double residual = target - (problem->logistic ? ew_expit(sum) : sum);
        const double influence = weight * residual * cblas_ddot(width, design, 1, direction, 1);
        sums[clusters[row]] += influence;
        apart += influence * influence;
    }
    for (int64_t cluster = 0; cluster < limit; cluster++) {
        together += sums[cluster] * sums[cluster];
        seen += sums[cluster] != 0;
    }
    /* Residuals of few clusters understate their errors, and draws have no heavier tails for it. */
    return apart > 0 ? together / apart * seen / fmax(seen - 3, 1) : 1;
}

ew_status ew_regression_widen(const ew_host *host, const ew_regression_problem *problem,
                              const int32_t *clusters, int64_t first, int64_t end,
                              ew_regression *fitted) {
    const lapack_int width = (lapack_int)problem->width, one = 1;
    const int64_t limit = ew_cluster_limit(clusters, problem->count, 1);
    double *direction = EW_NEW(host, double, 2 * problem->width + limit), largest = 1;
    if (!direction)
        return EW_FAILED;
    for (int64_t coefficient = first; coefficient < end; coefficient++) {
        lapack_int failure;
        memset(direction, 0, width * sizeof *direction);
        direction[coefficient] = 1;
        LAPACK_dpotrs("U", &width, &one, fitted->factor, &width, direction, &width, &failure);
        largest = fmax(
            largest, design_effect(problem, clusters, limit, fitted, direction, direction + width));
    }
    cblas_dscal(width * width, 1 / sqrt(largest), fitted->factor, 1);
    host->release(host, direction);
    return EW_OK;
}
