#include "small_tree.h"

#ifdef __x86_64__
#include <immintrin.h>

#define AVX2 __attribute__((target("avx2,fma")))
#define INLINE AVX2 static inline __attribute__((always_inline))

/* The first sum takes every row, and so gives the first leaf's as what the others leave. */
typedef struct {
    __m256 sums[SMALL_TREE], other_sums[SMALL_TREE - 1], other_counts[SMALL_TREE - 1];
} lane_tallies;

/* Tables by leaf, which one permutation looks up. Those of `is` hold 1 for one leaf, else 0. */
typedef struct {
    __m256 earlier_values, values, is[SMALL_TREE], is_other[SMALL_TREE - 1];
} tables;

INLINE __m256 table_of(const float *values) {
    return _mm256_broadcast_ps((const __m128 *)values);
}

INLINE __m256 table_for_leaf(int32_t leaf) {
    static const float one_among_zeros[2 * SMALL_TREE - 1] = {[SMALL_TREE - 1] = 1};
    return table_of(one_among_zeros + SMALL_TREE - 1 - leaf);
}

INLINE __m256i load_leaves(const uint8_t *leaves) {
    return _mm256_cvtepu8_epi32(_mm_loadl_epi64((const __m128i *)leaves));
}

INLINE float total_of(__m256 lanes) {
    const __m128 half = _mm256_castps256_ps128(lanes) + _mm256_extractf128_ps(lanes, 1);
    const __m128 quarter = half + _mm_movehl_ps(half, half);
    return quarter[0] + quarter[1];
}

/* Eight rows from `i`, of which only the lanes in `real` count. */
INLINE void visit(const small_pass *pass, const tables *by_leaf, int64_t i, __m256i real,
                  lane_tallies *lanes) {
    const __m256i leaves = load_leaves(pass->leaves + i);
    __m256 sums =
        _mm256_loadu_ps(pass->sums + i) +
        _mm256_permutevar_ps(by_leaf->earlier_values, load_leaves(pass->earlier_leaves + i)) +
        _mm256_permutevar_ps(by_leaf->values, leaves);
    sums = (__m256)(real & (__m256i)sums);
    _mm256_storeu_ps(pass->sums + i, sums);
    lanes->sums[0] += sums;
#pragma GCC unroll 3
    for (int32_t k = 1; k < pass->leaf_count; k++)
        lanes->sums[k] =
            _mm256_fmadd_ps(_mm256_permutevar_ps(by_leaf->is[k], leaves), sums, lanes->sums[k]);
#pragma GCC unroll 3
    for (int32_t k = 0; k < pass->other_count; k++) {
        const __m256 inside =
            _mm256_permutevar_ps(by_leaf->is_other[k], load_leaves(pass->other_leaves + i));
        lanes->other_sums[k] = _mm256_fmadd_ps(inside, sums, lanes->other_sums[k]);
        lanes->other_counts[k] += (__m256)(real & (__m256i)inside);
    }
}

/* The counts of leaves are constants once this is inlined, so the tallies stay in registers. */
INLINE void visit_all(small_pass pass, int32_t leaf_count, int32_t other_count,
                      small_tallies *tallies) {
    pass.leaf_count = leaf_count;
    pass.other_count = other_count;
    tables by_leaf = {.earlier_values = table_of(pass.earlier_values),
                      .values = table_of(pass.values)};
#pragma GCC unroll 3
    for (int32_t k = 1; k < leaf_count; k++)
        by_leaf.is[k] = table_for_leaf(k);
#pragma GCC unroll 3
    for (int32_t k = 0; k < other_count; k++)
        by_leaf.is_other[k] = table_for_leaf(pass.other_first + k);

    lane_tallies lanes = {0};
    int64_t i = 0;
    for (; i + 8 <= pass.count; i += 8)
        visit(&pass, &by_leaf, i, _mm256_set1_epi32(-1), &lanes);
    if (i < pass.count)
        visit(&pass, &by_leaf, i,
              _mm256_cmpgt_epi32(_mm256_set1_epi32((int)(pass.count - i)),
                                 _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7)),
              &lanes);

    tallies->sums[0] = total_of(lanes.sums[0]);
#pragma GCC unroll 3
    for (int32_t k = 1; k < leaf_count; k++) {
        tallies->sums[k] = total_of(lanes.sums[k]);
        tallies->sums[0] -= tallies->sums[k];
    }
#pragma GCC unroll 3
    for (int32_t k = 0; k < other_count; k++)
        tallies->others[k] =
            (ew_tally){total_of(lanes.other_sums[k]), (int64_t)total_of(lanes.other_counts[k])};
}

INLINE void with_leaves(const small_pass *pass, int32_t leaf_count, small_tallies *tallies) {
    if (pass->other_count == 0)
        visit_all(*pass, leaf_count, 0, tallies);
    else if (pass->other_count == 1)
        visit_all(*pass, leaf_count, 1, tallies);
    else if (pass->other_count == 2)
        visit_all(*pass, leaf_count, 2, tallies);
    else
        visit_all(*pass, leaf_count, 3, tallies);
}

AVX2 static void pass_avx2(const small_pass *pass, small_tallies *tallies) {
    if (pass->leaf_count == 1)
        with_leaves(pass, 1, tallies);
    else if (pass->leaf_count == 2)
        with_leaves(pass, 2, tallies);
    else if (pass->leaf_count == 3)
        with_leaves(pass, 3, tallies);
    else
        with_leaves(pass, 4, tallies);
}
#endif

small_tree_kernel *best_small_tree_kernel(void) {
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
        return pass_avx2;
#endif
    return NULL;
}
