/* Passes over many floats, with the widest vectors that the processor has. */
#ifndef ELSEWISE_SDK_DENSE_H
#define ELSEWISE_SDK_DENSE_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Compiles a function for AVX2 and AVX-512 as well. Its loops need a fixed length for the compiler
 * to use vectors, and its results are the same each way, since nothing is fused or reordered. */
#ifdef __x86_64__
#define EW_VECTORISED __attribute__((target_clones("avx512f", "avx2", "default")))
#else
#define EW_VECTORISED
#endif

/* The functions below may read this many floats past an array's end, and write past a result's. */
enum { EW_DENSE_SLACK = 16 };

/* Adds each two columns' product to the upper triangle of `sums`, which is width x width in
 * LAPACK's column order. A column is `rows` floats in a row. The sum is taken in float, so give a
 * few hundred rows at a time. */
void ew_add_gram(const float *columns, int64_t rows, int64_t width, double *sums);

void ew_expit_all(const float *log_odds, int64_t count, float *chances);

/* Of each outcome, 0 or 1: the negative logarithm of its chance. */
void ew_log_loss_all(const float *outcomes, const float *log_odds, int64_t count, float *losses);

#ifdef __cplusplus
}
#endif

#endif
