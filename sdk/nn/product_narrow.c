/* The columns of a product that do not fill a vector of eight, in AVX2. */
#include "nn/product.h"
#include "nn/vector.h"

#include <string.h>

static const float zeros[2];

/* Lane i is the sum of the lanes of x[i]. */
INLINE floats sums_of_eight(const floats *x) {
    const floats low = _mm256_hadd_ps(_mm256_hadd_ps(x[0], x[1]), _mm256_hadd_ps(x[2], x[3]));
    const floats high = _mm256_hadd_ps(_mm256_hadd_ps(x[4], x[5]), _mm256_hadd_ps(x[6], x[7]));
    return _mm256_blend_ps(low, high, 0xF0) + _mm256_permute2f128_ps(low, high, 0x21);
}

/* Dot products of `rows` rows of `a` with `columns` packed columns: at most eight in all. */
INLINE void narrow_tile(const block *p, float (*packed)[BLOCK_DEPTH + LANES], int64_t first,
                        const int rows, const int columns) {
    const int64_t whole = p->depth / LANES * LANES;
    const ints inside = lane_numbers() < (int32_t)(p->depth - whole);
    const float *a = p->a + first * p->a_row;
    floats sums[8] = {0};
#pragma GCC unroll 8
    for (int i = 0; i < rows * columns; i++)
        sums[i] = only_where(inside, load(a + i / columns * p->a_row + whole)) *
                  load(packed[i % columns] + whole);
    for (int64_t k = 0; k < whole; k += LANES)
#pragma GCC unroll 8
        for (int i = 0; i < rows * columns; i++)
            sums[i] = _mm256_fmadd_ps(load(a + i / columns * p->a_row + k),
                                      load(packed[i % columns] + k), sums[i]);
    float totals[2 * LANES];
    store(totals, sums_of_eight(sums));
#pragma GCC unroll 8
    for (int64_t i = 0; i < rows; i++) {
        typedef float pair __attribute__((vector_size(8)));
        pair sum = {0}, start = {0};
        memcpy(&sum, totals + i * columns, columns * sizeof(float));
        memcpy(&start, p->start + (first + i) * p->start_row, columns * sizeof(float));
        sum += start;
        memcpy(p->c + (first + i) * p->c_row, &sum, columns * sizeof(float));
    }
}

/* One or two columns. Vectors run along the depth, since they cannot be filled across. */
INLINE void narrow_panel(block p, const int columns) {
    _Alignas(64) float packed[2][BLOCK_DEPTH + LANES];
    for (int64_t j = 0; j < columns; j++) {
        for (int64_t k = 0; k < p.depth; k++)
            packed[j][k] = p.b[j * p.b_column + k * p.b_depth];
        store(packed[j] + p.depth, splat(0));
    }
    p.start = p.start ? p.start : zeros;
    int64_t i = 0;
    for (; i + 8 / columns <= p.rows; i += 8 / columns)
        narrow_tile(&p, packed, i, 8 / columns, columns);
    for (; i < p.rows; i++)
        narrow_tile(&p, packed, i, 1, columns);
}

void ew_narrow_panel(const block *p) {
    if (p->columns == 2)
        narrow_panel(*p, 2);
    else
        narrow_panel(*p, 1);
}
