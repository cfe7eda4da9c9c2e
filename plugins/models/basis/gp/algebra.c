/* The algebra on any processor. */
#include "algebra.h"

#include <cblas.h>
#include <elsewise/sdk/dense.h>
#include <lapacke.h>
#include <math.h>
#include <string.h>

static void multiply(const gp_product *p) {
    cblas_dgemm(CblasColMajor, CblasNoTrans, p->b.transposed ? CblasTrans : CblasNoTrans, p->rows,
                p->columns, p->depth, p->scale, p->a.values, p->a.stride, p->b.values, p->b.stride,
                p->adds, p->c, p->c_stride);
}

static void add_gram(int64_t rows, int64_t width, const double *x, int64_t stride, double *sums,
                     int64_t sums_stride) {
    cblas_dsyrk(CblasColMajor, CblasLower, CblasTrans, width, rows, 1, x, stride, 1, sums,
                sums_stride);
}

static void divide(int64_t rows, int64_t width, const double *factor, double *x, int64_t stride) {
    cblas_dtrsm(CblasColMajor, CblasRight, CblasLower, CblasTrans, CblasNonUnit, rows, width, 1,
                factor, width, x, stride);
}

static int factorise(int64_t width, double *matrix) {
    return LAPACKE_dpotrf_work(LAPACK_COL_MAJOR, 'L', width, matrix, width) == 0;
}

static void invert(int64_t width, const double *factor, double *inverse) {
    for (int64_t j = 0; j < width; j++)
        for (int64_t i = 0; i < width; i++)
            inverse[j * width + i] = i <= j ? factor[i * width + j] : 0;
    LAPACKE_dtrtri_work(LAPACK_COL_MAJOR, 'U', 'N', width, inverse, width);
}

enum { LANES = 8 };

/* exp(x) is 2^k exp(x - k log 2), where adding 1.5 x 2^52 rounds k and leaves it in the low bits.
 */
__attribute__((always_inline)) static inline void
exponentiate_lanes(double *restrict values, const double *restrict own_shifts, double shift) {
    static const double rounder = 0x1.8p52, log2_high = 0x1.62e42feep-1,
                        log2_low = 0x1.a39ef35793c76p-33;
    for (int i = 0; i < LANES; i++) {
        const double x = values[i] - own_shifts[i] - shift;
        const double rounded = x * M_LOG2E + rounder, k = rounded - rounder;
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

EW_VECTORISED static void exponentiate(double *values, int64_t count, const double *own_shifts,
                                       double shift) {
    const int64_t whole = count / LANES * LANES;
    for (int64_t first = 0; first < whole; first += LANES)
        exponentiate_lanes(values + first, own_shifts + first, shift);
    if (whole == count)
        return;
    double rest[LANES] = {0}, rest_shifts[LANES] = {0};
    memcpy(rest, values + whole, (count - whole) * sizeof *rest);
    memcpy(rest_shifts, own_shifts + whole, (count - whole) * sizeof *rest);
    exponentiate_lanes(rest, rest_shifts, shift);
    memcpy(values + whole, rest, (count - whole) * sizeof *rest);
}

const gp_algebra gp_blas_algebra = {multiply, add_gram, divide, factorise, invert, exponentiate};

const gp_algebra *gp_best_algebra(void) {
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx512f"))
        return &gp_avx512_algebra;
#endif
    return &gp_blas_algebra;
}
