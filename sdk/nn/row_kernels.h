/* The kernels that go along short rows, or add across a vector. AVX-512 uses those of AVX2: rows
 * are seldom long enough to repay it, and the two then give the same bits. */
#ifndef SDK_NN_ROW_KERNELS_H
#define SDK_NN_ROW_KERNELS_H

#include "nn/vector.h"

#ifdef EW_AVX512
#define BY_ROWS(name) ew_avx2_##name
#else
#define BY_ROWS(name) NAMED(name)
#endif

void BY_ROWS(copy_block)(const float *from, int64_t from_stride, int64_t rows, int64_t columns,
                         float *to, int64_t to_stride);
void BY_ROWS(add_block)(const float *from, int64_t from_stride, int64_t rows, int64_t columns,
                        float *to, int64_t to_stride);
void BY_ROWS(add_column_sums)(const float *from, int64_t rows, int64_t columns, float *sums);
void BY_ROWS(add_row_sums)(const float *from, int64_t rows, int64_t columns, float *sums);
void BY_ROWS(spread_rows)(const float *column, int64_t rows, int64_t columns, float *to);
double BY_ROWS(sum_of_squares)(const float *values, int64_t count);

#endif
