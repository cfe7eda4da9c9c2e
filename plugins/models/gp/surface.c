/* The RBF kernel over all columns, by Nystrom's method. With L L' the kernel among the inducing
 * points, the basis functions are k(x, points) L^-T. They give the kernel exactly at those points.
 */
#include "model.h"

#include <cblas.h>
#include <lapacke.h>
#include <math.h>

static const double jitter = 1e-6;

ew_status gp_surface_new(const ew_host *host, int64_t count, int64_t columns, gp_surface *surface) {
    double *memory = EW_NEW(host, double, columns + count * (columns + count));
    if (!memory)
        return EW_FAILED;
    *surface = (gp_surface){count, memory, memory + columns, memory + columns + count * columns};
    return EW_OK;
}

void gp_surface_release(const ew_host *host, const gp_surface *surface) {
    host->release(host, surface->inverse_lengths);
}

static double half_square(gp_points points, int64_t point, int64_t columns) {
    const double *values = points.values + point;
    return cblas_ddot(columns, values, points.stride, values, points.stride) / 2;
}

void gp_kernel(gp_points left, gp_points right, int64_t columns, double *kernel) {
    cblas_dgemm(CblasColMajor, CblasNoTrans, CblasTrans, left.count, right.count, columns, 1,
                left.values, left.stride, right.values, right.stride, 0, kernel, left.stride);
    for (int64_t i = 0; i < left.count; i++) {
        const double own = half_square(left, i, columns);
        for (int64_t j = 0; j < right.count; j++)
            kernel[j * left.stride + i] -= own;
    }
    for (int64_t j = 0; j < right.count; j++) {
        const double own = half_square(right, j, columns);
        double *exponents = kernel + j * left.stride;
        /* The cut-off keeps slow denormal numbers out of every later product. */
        for (int64_t i = 0; i < left.count; i++)
            exponents[i] = exponents[i] - own < -50 ? 0 : exp(exponents[i] - own);
    }
}

ew_status gp_surface_factor(const ew_host *host, int64_t columns, const gp_surface *surface) {
    const gp_points points = gp_inducing_points(surface);
    gp_kernel(points, points, columns, surface->factor);
    for (int64_t i = 0; i < surface->count; i++)
        surface->factor[i * surface->count + i] = 1 + jitter;
    if (LAPACKE_dpotrf_work(LAPACK_COL_MAJOR, 'L', surface->count, surface->factor, surface->count))
        return EW_FAIL(host, "the kernel of gp's inducing points is not positive definite");
    return EW_OK;
}

void gp_stretch(const gp_surface *surface, int64_t columns, gp_block *block) {
    for (int64_t i = 0; i < columns; i++)
        for (int64_t row = 0; row < block->count; row++)
            block->stretched[i * GP_BLOCK + row] =
                block->inputs[i * GP_BLOCK + row] * surface->inverse_lengths[i];
}

void gp_surface_basis(const gp_surface *surface, int64_t columns, gp_block *block, double *basis) {
    gp_stretch(surface, columns, block);
    gp_kernel((gp_points){block->stretched, block->count, GP_BLOCK}, gp_inducing_points(surface),
              columns, basis);
    cblas_dtrsm(CblasColMajor, CblasRight, CblasLower, CblasTrans, CblasNonUnit, block->count,
                surface->count, 1, surface->factor, surface->count, basis, GP_BLOCK);
}
