/* The matrix product for AVX2 and FMA, shaped for layers of tens or hundreds of units.
 *
 * A BLAS packs both factors and pads the result to its tile, which small layers cannot repay. Here
 * `a` is read in place, one panel of `b` at a time is packed into the first-level cache, and the
 * columns that do not fill a vector get a kernel of their own. Every row takes the same sums in the
 * same order, so its result does not depend on its place. */
#include "nn/kernels.h"
#include "nn/vector.h"

#include <string.h>

enum {
    BLOCK_DEPTH = 256,
    BLOCK_ROWS = 288,
    MOST_VECTORS = 3, /* across a tile */
    MOST_ROWS = 8,    /* down a tile */
};

/* Part of a product. An element of a factor lies at the sum of its indices times their strides. */
typedef struct {
    int64_t rows, columns, depth;
    const float *a, *b;
    int64_t a_row, a_depth, b_depth, b_column;
    const float *start; /* what the sums start from: the bias, c itself, or NULL for zeros */
    int64_t start_row;
    float *c;
    int64_t c_row;
} block;

static const float zeros[MOST_VECTORS * LANES];

/* `rows` x `vectors` sums, held in registers. Both counts are constants once this is inlined. */
INLINE void tile(const block *p, int64_t first, const int rows, const int vectors) {
    floats sums[MOST_ROWS][MOST_VECTORS];
#pragma GCC unroll 8
    for (int i = 0; i < rows; i++)
#pragma GCC unroll 3
        for (int v = 0; v < vectors; v++)
            sums[i][v] = load(p->start + (first + i) * p->start_row + v * LANES);

            /* The next tile would otherwise begin and end by waiting for its part of `c`. */
#pragma GCC unroll 8
    for (int i = rows; i < 2 * rows; i++) {
        __builtin_prefetch(p->c + (first + i) * p->c_row);
        __builtin_prefetch(p->c + (first + i) * p->c_row + vectors * LANES - 1);
    }

    const float *a = p->a + first * p->a_row, *b = p->b;
#pragma GCC unroll 2
    for (int64_t k = p->depth; k > 0; k--, a += p->a_depth, b += p->b_depth) {
        floats across[MOST_VECTORS];
#pragma GCC unroll 3
        for (int v = 0; v < vectors; v++)
            across[v] = load(b + v * LANES);
#pragma GCC unroll 8
        for (int i = 0; i < rows; i++) {
            const floats factor = splat(a[i * p->a_row]);
#pragma GCC unroll 3
            for (int v = 0; v < vectors; v++)
                sums[i][v] = _mm256_fmadd_ps(factor, across[v], sums[i][v]);
        }
    }
#pragma GCC unroll 8
    for (int i = 0; i < rows; i++)
#pragma GCC unroll 3
        for (int v = 0; v < vectors; v++)
            store(p->c + (first + i) * p->c_row + v * LANES, sums[i][v]);
}

INLINE void tiles(block p, const int rows, const int vectors) {
    p.start = p.start ? p.start : zeros;
    int64_t i = 0;
    for (; i + rows <= p.rows; i += rows)
        tile(&p, i, rows, vectors);
    for (; rows > 4 && i + 4 <= p.rows; i += 4)
        tile(&p, i, 4, vectors);
    for (; i + 2 <= p.rows; i += 2)
        tile(&p, i, 2, vectors);
    if (i < p.rows)
        tile(&p, i, 1, vectors);
}

/* Twelve sums, the vectors of `b` and one factor of `a` fill the sixteen registers. */
__attribute__((noinline)) static void panel(const block *p) {
    if (p->columns == 3 * LANES)
        tiles(*p, 4, 3);
    else if (p->columns == 2 * LANES)
        tiles(*p, 6, 2);
    else
        tiles(*p, 8, 1);
}

/* Reads four values along the depth from each of eight columns, and writes four rows of eight. */
INLINE void transpose(const float *from, int64_t from_stride, float *to, int64_t to_stride) {
    floats x[4];
#pragma GCC unroll 4
    for (int i = 0; i < 4; i++)
        x[i] = _mm256_loadu2_m128(from + (i + 4) * from_stride, from + i * from_stride);
    const floats low01 = _mm256_unpacklo_ps(x[0], x[1]), high01 = _mm256_unpackhi_ps(x[0], x[1]);
    const floats low23 = _mm256_unpacklo_ps(x[2], x[3]), high23 = _mm256_unpackhi_ps(x[2], x[3]);
    store(to, _mm256_shuffle_ps(low01, low23, 0x44));
    store(to + to_stride, _mm256_shuffle_ps(low01, low23, 0xEE));
    store(to + 2 * to_stride, _mm256_shuffle_ps(high01, high23, 0x44));
    store(to + 3 * to_stride, _mm256_shuffle_ps(high01, high23, 0xEE));
}

static void packed_panel(block p) {
    _Alignas(64) float packed[LANES * MOST_VECTORS * BLOCK_DEPTH];
    if (p.b_column == 1) {
        for (int64_t k = 0; k < p.depth; k++) {
            const float *row = p.b + k * p.b_depth;
            __builtin_prefetch(row + 8 * p.b_depth);
            __builtin_prefetch(row + 8 * p.b_depth + p.columns - 1);
#pragma GCC unroll 3
            for (int64_t v = 0; v < MOST_VECTORS; v++)
                if (v * LANES < p.columns)
                    store(packed + k * p.columns + v * LANES, load(row + v * LANES));
        }
    } else {
        for (int64_t j = 0; j < p.columns; j += LANES)
            for (int64_t k = 0; k < p.depth; k += 4)
                transpose(p.b + j * p.b_column + k, p.b_column, packed + k * p.columns + j,
                          p.columns);
    }
    p.b = packed;
    p.b_depth = p.columns;
    panel(&p);
}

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

/* With `a` transposed its rows lie across a vector, so the factors change places. */
static void narrow_transposed_panel(block p) {
    _Alignas(64) float sums[LANES][MOST_VECTORS * LANES];
    for (int64_t first = 0; first < p.rows; first += MOST_VECTORS * LANES) {
        const int64_t rows = ew_smaller(p.rows - first, MOST_VECTORS * LANES);
        panel(&(block){.rows = p.columns,
                       .columns = (rows + LANES - 1) / LANES * LANES,
                       .depth = p.depth,
                       .a = p.b,
                       .a_row = p.b_column,
                       .a_depth = p.b_depth,
                       .b = p.a + first,
                       .b_depth = p.a_depth,
                       .c = sums[0],
                       .c_row = MOST_VECTORS * LANES});
        for (int64_t j = 0; j < p.columns; j++)
            for (int64_t i = first; i < first + rows; i++)
                p.c[i * p.c_row + j] =
                    sums[j][i - first] + (p.start ? p.start[i * p.start_row + j] : 0);
    }
}

static void multiply_block(block p) {
    for (int64_t left = p.columns; left > 0; left -= p.columns) {
        const int64_t vectors = left / LANES;
        if (vectors > 0) {
            p.columns = LANES * (vectors == 4 ? 2 : ew_smaller(vectors, MOST_VECTORS));
            packed_panel(p);
        } else if (p.a_depth == 1 && left > 1) {
            p.columns = 2;
            narrow_panel(p, 2);
        } else if (p.a_depth == 1) {
            p.columns = 1;
            narrow_panel(p, 1);
        } else {
            p.columns = left;
            narrow_transposed_panel(p);
        }
        p.b += p.columns * p.b_column;
        p.c += p.columns;
        p.start = p.start ? p.start + p.columns : NULL;
    }
}

/* The size of equal pieces, none above `most`. */
static int64_t piece_size(int64_t total, int64_t most) {
    const int64_t pieces = (total + most - 1) / most;
    return pieces > 1 ? ew_smaller(most, (total / pieces + LANES) / LANES * LANES) : most;
}

void ew_avx2_product(const ew_product *whole) {
    block p = {.columns = whole->columns,
               .a_row = whole->a_transposed ? 1 : whole->depth,
               .a_depth = whole->a_transposed ? whole->rows : 1,
               .b_depth = whole->b_transposed ? 1 : whole->columns,
               .b_column = whole->b_transposed ? whole->depth : 1,
               .c_row = whole->columns};
    const int64_t rows = piece_size(whole->rows, BLOCK_ROWS);
    /* A transposed `a` takes a cache line for each step of the depth, beside the panel's. */
    const int64_t depth = piece_size(whole->depth, BLOCK_DEPTH / (whole->a_transposed ? 2 : 1));
    for (int64_t i = 0; i < whole->rows; i += rows)
        for (int64_t k = 0; k == 0 || k < whole->depth; k += depth) {
            const int continues = whole->accumulate || k > 0;
            p.rows = ew_smaller(rows, whole->rows - i);
            p.depth = ew_smaller(depth, whole->depth - k);
            p.a = whole->a + i * p.a_row + k * p.a_depth;
            p.b = whole->b + k * p.b_depth;
            p.c = whole->c + i * p.c_row;
            p.start = continues ? p.c : whole->bias;
            p.start_row = continues ? p.c_row : 0;
            multiply_block(p);
        }
}
