/* The matrix product for AVX2 and for AVX-512, which give the same bits. It is shaped for layers of
 * tens or hundreds of units.
 *
 * A BLAS packs both factors and pads the result to its tile, which small layers cannot repay. Here
 * `a` is read in place, one panel of `b` at a time is packed into the first-level cache, and the
 * columns that do not fill a vector get a kernel of their own. Every row takes the same sums in the
 * same order, so its result does not depend on its place. */
#include "nn/product.h"
#include "nn/kernels.h"
#include "nn/vector.h"

/* A tile's sums, its vectors of `b` and one factor of `a` fill the registers. Under AVX-512, a
 * tile's last vector may be half used. */
#ifdef EW_AVX512
enum { MOST_VECTORS = 4 };
static const int tile_rows[] = {0, 8, 8, 8, 6};

INLINE floats load_part(const float *from, int half) {
    return _mm512_maskz_loadu_ps(half ? 0xFF : 0xFFFF, from);
}

INLINE void store_part(float *to, floats x, int half) {
    _mm512_mask_storeu_ps(to, half ? 0xFF : 0xFFFF, x);
}

#define multiply_add _mm512_fmadd_ps
#else
enum { MOST_VECTORS = 3 };
static const int tile_rows[] = {0, 8, 6, 4};

#define load_part(from, half) ((void)(half), load(from))
#define store_part(to, x, half) store(to, x)
#define multiply_add _mm256_fmadd_ps
#endif

enum { BLOCK_ROWS = 288, MOST_ROWS = 8, GROUP = 8 /* columns that the tiles take at a time */ };

static const float zeros[MOST_VECTORS * LANES];

/* `rows` x `vectors` sums, held in registers. Both counts are constants once this is inlined. */
INLINE void tile(const block *p, int64_t first, const int rows, const int vectors) {
    floats sums[MOST_ROWS][MOST_VECTORS];
    const int half = p->columns % LANES != 0;
#pragma GCC unroll 8
    for (int i = 0; i < rows; i++)
#pragma GCC unroll 4
        for (int v = 0; v < vectors; v++)
            sums[i][v] = load_part(p->start + (first + i) * p->start_row + v * LANES,
                                   half && v == vectors - 1);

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
#pragma GCC unroll 4
        for (int v = 0; v < vectors; v++)
            across[v] = load(b + v * LANES);
#pragma GCC unroll 8
        for (int i = 0; i < rows; i++) {
            const floats factor = splat(a[i * p->a_row]);
#pragma GCC unroll 4
            for (int v = 0; v < vectors; v++)
                sums[i][v] = multiply_add(factor, across[v], sums[i][v]);
        }
    }
#pragma GCC unroll 8
    for (int i = 0; i < rows; i++)
#pragma GCC unroll 4
        for (int v = 0; v < vectors; v++)
            store_part(p->c + (first + i) * p->c_row + v * LANES, sums[i][v],
                       half && v == vectors - 1);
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

__attribute__((noinline)) static void panel(const block *p) {
    if (p->columns > (MOST_VECTORS - 1) * LANES)
        tiles(*p, tile_rows[MOST_VECTORS], MOST_VECTORS);
    else if (p->columns > 2 * LANES)
        tiles(*p, tile_rows[3], 3);
    else if (p->columns > LANES)
        tiles(*p, tile_rows[2], 2);
    else
        tiles(*p, tile_rows[1], 1);
}

/* Reads four values along the depth from each of eight columns, and writes four rows of eight. */
INLINE void transpose(const float *from, int64_t from_stride, float *to, int64_t to_stride) {
    __m256 x[4];
#pragma GCC unroll 4
    for (int i = 0; i < 4; i++)
        x[i] = _mm256_loadu2_m128(from + (i + 4) * from_stride, from + i * from_stride);
    const __m256 low01 = _mm256_unpacklo_ps(x[0], x[1]), high01 = _mm256_unpackhi_ps(x[0], x[1]);
    const __m256 low23 = _mm256_unpacklo_ps(x[2], x[3]), high23 = _mm256_unpackhi_ps(x[2], x[3]);
    _mm256_storeu_ps(to, _mm256_shuffle_ps(low01, low23, 0x44));
    _mm256_storeu_ps(to + to_stride, _mm256_shuffle_ps(low01, low23, 0xEE));
    _mm256_storeu_ps(to + 2 * to_stride, _mm256_shuffle_ps(high01, high23, 0x44));
    _mm256_storeu_ps(to + 3 * to_stride, _mm256_shuffle_ps(high01, high23, 0xEE));
}

static void packed_panel(block p) {
    _Alignas(64) float packed[LANES * MOST_VECTORS * BLOCK_DEPTH];
    const int64_t width = (p.columns + LANES - 1) / LANES * LANES;
    if (p.b_column == 1) {
        for (int64_t k = 0; k < p.depth; k++) {
            const float *row = p.b + k * p.b_depth;
            __builtin_prefetch(row + 8 * p.b_depth);
            __builtin_prefetch(row + 8 * p.b_depth + p.columns - 1);
#pragma GCC unroll 4
            for (int64_t v = 0; v < MOST_VECTORS; v++)
                if (v * LANES < p.columns)
                    store(packed + k * width + v * LANES, load(row + v * LANES));
        }
    } else {
        for (int64_t j = 0; j < p.columns; j += GROUP)
            for (int64_t k = 0; k < p.depth; k += 4)
                transpose(p.b + j * p.b_column + k, p.b_column, packed + k * width + j, width);
    }
    p.b = packed;
    p.b_depth = width;
    panel(&p);
}

/* With `a` transposed its rows lie across a vector, so the factors change places. */
static void narrow_transposed_panel(block p) {
    _Alignas(64) float sums[GROUP][MOST_VECTORS * LANES];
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
        const int64_t tiled = left / GROUP * GROUP, vectors = (tiled + LANES - 1) / LANES;
        if (vectors > 0) {
            /* A tile of one vector is slow, so the last two panels share what is left. */
            const int64_t taken = vectors == MOST_VECTORS + 1 ? MOST_VECTORS - 1 : MOST_VECTORS;
            p.columns = ew_smaller(tiled, taken * LANES);
            packed_panel(p);
        } else if (p.a_depth == 1) {
            p.columns = ew_smaller(left, 2);
            ew_narrow_panel(&p);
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
    return pieces > 1 ? ew_smaller(most, (total / pieces + GROUP) / GROUP * GROUP) : most;
}

void NAMED(product)(const ew_product *whole) {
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
