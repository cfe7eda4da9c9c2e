#include "effect/laplace.h"

#include <cblas.h>
#include <elsewise/sdk/random.h>
#include <lapack.h>

/* Relative to the diagonal: keeps the matrix positive definite when features repeat. */
static const double jitter = 1e-9;

ew_laplace *ew_laplace_new(const ew_host *host, int64_t width) {
    ew_laplace *laplace = EW_NEW(host, ew_laplace, 1);
    if (!laplace)
        return NULL;
    *laplace = (ew_laplace){.width = width, .matrix = EW_NEW(host, double, (width * width))};
    return laplace->matrix ? laplace : NULL;
}

void ew_laplace_observe(ew_laplace *laplace, const double *features, double information) {
    const int width = (int)laplace->width;
    cblas_dsyr(CblasColMajor, CblasLower, width, information, features, 1, laplace->matrix, width);
    laplace->rows++;
    laplace->information += information;
}

ew_status ew_laplace_finish(const ew_host *host, ew_laplace *laplace, const double *prior) {
    const int64_t width = laplace->width;
    for (int64_t j = 0; j < width; j++)
        laplace->matrix[j * width + j] = laplace->matrix[j * width + j] * (1 + jitter) + prior[j];
    const lapack_int order = (lapack_int)width;
    lapack_int failure;
    LAPACK_dpotrf("L", &order, laplace->matrix, &order, &failure);
    if (failure)
        return EW_FAIL(host, "the output layer's posterior is singular; set laplace: off");
    return EW_OK;
}

void ew_laplace_draw(const ew_laplace *laplace, uint64_t seed, int64_t draws, double *deviations) {
    const int64_t width = laplace->width;
    ew_random random = ew_random_from(seed);
    for (int64_t i = 0; i < draws * width; i++)
        deviations[i] = i / width % 2 ? -deviations[i - width] : ew_random_normal(&random);
    cblas_dtrsm(CblasColMajor, CblasLeft, CblasLower, CblasTrans, CblasNonUnit, (int)width,
                (int)draws, 1, laplace->matrix, (int)width, deviations, (int)width);
}
