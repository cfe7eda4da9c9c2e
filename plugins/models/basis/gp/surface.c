/* The RBF kernel over all columns, by Nystrom's method. With L L' the kernel among the inducing
 * points, the basis functions are k(x, points) L^-T. They give the kernel exactly at those points.
 */
#include "model.h"

#include <cblas.h>
#include <elsewise/sdk/dense.h>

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
    const gp_algebra *algebra = gp_best_algebra();
    gp_multiply((gp_product){left.count,
                             right.count,
                             columns,
                             {left.values, left.stride, 0},
                             {right.values, right.stride, 1},
                             kernel,
                             left.stride,
                             .scale = 1});
    for (int64_t first = 0; first < left.count; first += GP_BLOCK) {
        const int64_t count = left.count - first < GP_BLOCK ? left.count - first : GP_BLOCK;
        double own[GP_BLOCK];
        for (int64_t i = 0; i < count; i++)
            own[i] = half_square(left, first + i, columns);
        for (int64_t j = 0; j < right.count; j++)
            algebra->exponentiate(kernel + j * left.stride + first, count, own,
                                  half_square(right, j, columns));
    }
}

ew_status gp_surface_factor(const ew_host *host, int64_t columns, const gp_surface *surface) {
    const gp_points points = gp_inducing_points(surface);
    gp_kernel(points, points, columns, surface->factor);
    for (int64_t i = 0; i < surface->count; i++)
        surface->factor[i * surface->count + i] = 1 + jitter;
    if (!gp_best_algebra()->factorise(surface->count, surface->factor))
        return EW_FAIL(host, "the kernel of gp's inducing points is not positive definite");
    return EW_OK;
}

EW_VECTORISED static void stretch(const double *restrict inputs,
                                  const double *restrict inverse_lengths, int64_t columns,
                                  double *restrict stretched) {
    for (int64_t i = 0; i < columns; i++)
        for (int row = 0; row < GP_BLOCK; row++)
            stretched[i * GP_BLOCK + row] = inputs[i * GP_BLOCK + row] * inverse_lengths[i];
}

void gp_stretch(const gp_surface *surface, int64_t columns, gp_block *block) {
    stretch(block->inputs, surface->inverse_lengths, columns, block->stretched);
}

void gp_surface_kernel(const gp_surface *surface, int64_t columns, gp_block *block,
                       double *kernel) {
    gp_stretch(surface, columns, block);
    gp_kernel((gp_points){block->stretched, block->count, GP_BLOCK}, gp_inducing_points(surface),
              columns, kernel);
}

void gp_whiten(const gp_model *model, gp_block *block) {
    double *basis = block->basis;
    for (const gp_term *term = model->terms; term < model->terms + model->term_count; term++) {
        if (!gp_applies(term, block->arm))
            continue;
        if (term->kind == GP_SURFACE)
            gp_best_algebra()->divide(block->count, term->width,
                                      model->surfaces[term->arm + 1].factor, basis, GP_BLOCK);
        basis += term->width * GP_BLOCK;
    }
}

void gp_unwhiten(const gp_model *model, int64_t count, double *coefficients) {
    for (const gp_term *term = model->terms; term < model->terms + model->term_count; term++)
        if (term->kind == GP_SURFACE)
            cblas_dtrsm(CblasColMajor, CblasLeft, CblasLower, CblasTrans, CblasNonUnit, term->width,
                        count, 1, model->surfaces[term->arm + 1].factor, term->width,
                        coefficients + term->start, model->width);
}
