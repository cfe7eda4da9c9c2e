/* The RBF kernel over all columns, by Nystrom's method. With L L' the kernel among the inducing
 * points, the basis functions are k(x, points) L^-T. They give the kernel exactly at those points.
 */
#include "../vectorised.h"
#include "model.h"

#include <cblas.h>
#include <lapacke.h>
#include <math.h>
#include <string.h>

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

enum { LANES = 8 };

/* exp(x - shift) for x - shift from -50 to about 0, to rounding, and 0 below that: the cut-off
 * keeps slow denormal numbers out of every later product. exp(x) is 2^k exp(x - k log 2), where
 * adding 1.5 x 2^52 rounds k and leaves it in the low bits. */
__attribute__((always_inline)) static inline void exponentiate_lanes(double *values, double shift) {
    static const double rounder = 0x1.8p52, log2_high = 0x1.62e42feep-1,
                        log2_low = 0x1.a39ef35793c76p-33;
    for (int i = 0; i < LANES; i++) {
        const double x = values[i] - shift, rounded = x * M_LOG2E + rounder, k = rounded - rounder;
        const double r = x - k * log2_high - k * log2_low;
        double series = 1;
#pragma GCC unroll 13
        for (int power = 13; power > 0; power--)
            series = 1 + series * (r * (1.0 / power));
        uint64_t bits, exponent;
        memcpy(&bits, &series, sizeof bits);
        memcpy(&exponent, &rounded, sizeof exponent);
        bits = (bits + (exponent << 52)) & (x < -50 ? 0 : UINT64_MAX);
        memcpy(&values[i], &bits, sizeof bits);
    }
}

VECTORISED static void exponentiate(double *values, int64_t count, double shift) {
    const int64_t whole = count / LANES * LANES;
    for (int64_t first = 0; first < whole; first += LANES)
        exponentiate_lanes(values + first, shift);
    if (whole == count)
        return;
    double rest[LANES] = {0};
    memcpy(rest, values + whole, (count - whole) * sizeof *rest);
    exponentiate_lanes(rest, shift);
    memcpy(values + whole, rest, (count - whole) * sizeof *rest);
}

void gp_exponentiate(double *values, int64_t count, double shift) {
    exponentiate(values, count, shift);
}

void gp_kernel(gp_points left, gp_points right, int64_t columns, double *kernel) {
    cblas_dgemm(CblasColMajor, CblasNoTrans, CblasTrans, left.count, right.count, columns, 1,
                left.values, left.stride, right.values, right.stride, 0, kernel, left.stride);
    for (int64_t first = 0; first < left.count; first += GP_BLOCK) {
        const int64_t count = left.count - first < GP_BLOCK ? left.count - first : GP_BLOCK;
        double own[GP_BLOCK];
        for (int64_t i = 0; i < count; i++)
            own[i] = half_square(left, first + i, columns);
        for (int64_t j = 0; j < right.count; j++)
            cblas_daxpy(count, -1, own, 1, kernel + j * left.stride + first, 1);
    }
    for (int64_t j = 0; j < right.count; j++)
        exponentiate(kernel + j * left.stride, left.count, half_square(right, j, columns));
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
