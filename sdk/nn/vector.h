/* Vectors in the notation of GCC and Clang: sixteen lanes under AVX-512, eight under AVX2, and
 * otherwise four, which compile to SSE2 or NEON. The elementary functions are inlined here, so that
 * a kernel passes over its memory once. They are right to about 3e-7 of their value, and let NaN
 * through. */
#ifndef SDK_NN_VECTOR_H
#define SDK_NN_VECTOR_H

#include <math.h>
#include <stdint.h>

/* NAMED is the name of a function in the instruction set that the build asked for. */
#if defined(EW_AVX512)
#include <immintrin.h>
#define LANES INT64_C(16)
#define NAMED(name) ew_avx512_##name
#elif defined(EW_AVX2)
#include <immintrin.h>
#define LANES INT64_C(8)
#define NAMED(name) ew_avx2_##name
#else
#define LANES INT64_C(4)
#define NAMED(name) ew_portable_##name
#endif

#define INLINE static inline __attribute__((always_inline))

typedef float floats __attribute__((vector_size(4 * LANES)));
typedef int32_t ints __attribute__((vector_size(4 * LANES)));
typedef uint32_t bits __attribute__((vector_size(4 * LANES)));
typedef float loose_floats __attribute__((vector_size(4 * LANES), aligned(4), may_alias));
typedef int32_t loose_ints __attribute__((vector_size(4 * LANES), aligned(4), may_alias));

INLINE floats load(const float *from) {
    return *(const loose_floats *)from;
}

INLINE ints load_ints(const int32_t *from) {
    return *(const loose_ints *)from;
}

INLINE void store(float *to, floats x) {
    *(loose_floats *)to = x;
}

INLINE floats splat(float x) {
    return x - (floats){0};
}

INLINE ints lane_numbers(void) {
    static const int32_t numbers[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    return load_ints(numbers);
}

INLINE floats only_where(ints condition, floats x) {
    return (floats)(condition & (ints)x);
}

// NOLINTBEGIN(portability-simd-intrinsics): each has its portable form beside it
#if defined(EW_AVX512)

INLINE floats choose(ints condition, floats yes, floats no) {
    return (floats)((condition & (ints)yes) | (~condition & (ints)no));
}

INLINE floats at_least(float low, floats x) {
    return _mm512_max_ps(splat(low), x);
}

INLINE floats at_most(float high, floats x) {
    return _mm512_min_ps(splat(high), x);
}

INLINE floats root(floats x) {
    return _mm512_sqrt_ps(x);
}

INLINE floats permute(floats x, ints lanes) {
    return _mm512_permutexvar_ps((__m512i)lanes, x);
}

#elif defined(EW_AVX2)

INLINE floats choose(ints condition, floats yes, floats no) {
    return _mm256_blendv_ps(no, yes, (floats)condition);
}

INLINE floats at_least(float low, floats x) {
    return _mm256_max_ps(splat(low), x);
}

INLINE floats at_most(float high, floats x) {
    return _mm256_min_ps(splat(high), x);
}

INLINE floats root(floats x) {
    return _mm256_sqrt_ps(x);
}

INLINE floats permute(floats x, ints lanes) {
    return _mm256_permutevar8x32_ps(x, (__m256i)lanes);
}

#else

INLINE floats choose(ints condition, floats yes, floats no) {
    return (floats)((condition & (ints)yes) | (~condition & (ints)no));
}

INLINE floats at_least(float low, floats x) {
    return choose(x < low, splat(low), x);
}

INLINE floats at_most(float high, floats x) {
    return choose(x > high, splat(high), x);
}

INLINE floats root(floats x) {
    return (floats){sqrtf(x[0]), sqrtf(x[1]), sqrtf(x[2]), sqrtf(x[3])};
}

INLINE floats permute(floats x, ints lanes) {
    lanes &= 3;
    return (floats){x[lanes[0]], x[lanes[1]], x[lanes[2]], x[lanes[3]]};
}

#endif
// NOLINTEND(portability-simd-intrinsics)

INLINE float sum_of_lanes(floats x) {
    float sum = (x[0] + x[1]) + (x[2] + x[3]);
#ifdef EW_AVX2
    sum += (x[4] + x[5]) + (x[6] + x[7]);
#endif
    return sum;
}

/* Exponentials are 2^n times a polynomial in x - n ln 2. Adding this rounds a float to the whole
 * number n, and leaves n in its low bits. */
#define ROUNDER 0x1.8p23F

/* For r within ln 2 / 2 of 0. */
INLINE floats exp_near_zero(floats r) {
    floats sum = r * 8.2903e-3F + 4.189776e-2F;
    sum = sum * r + 0.16667636F;
    sum = sum * r + 0.4999915F;
    sum = sum * r + 0.9999997F;
    return sum * r + 1;
}

INLINE floats times_power_of_two(float x, floats rounded) {
    return (floats)(((bits)rounded << 23) + (bits)splat(x));
}

/* For x from -87 to 88. */
INLINE floats exp_in_range(floats x) {
    const floats rounded = x * (float)M_LOG2E + ROUNDER, n = rounded - ROUNDER;
    const floats r = x - n * 0.693359375F + n * 2.12194440e-4F; /* ln 2, in two parts */
    return exp_near_zero(r) * times_power_of_two(1, rounded);
}

INLINE floats exponential(floats x) {
    return choose(x > 88, splat(INFINITY), exp_in_range(at_least(-87, x)));
}

/* ln((1 + s) / (1 - s)), for s from -1/3 to 1/3. */
INLINE floats log_ratio(floats s) {
    const floats square = s * s;
    floats sum = splat(2.0F / 13);
#pragma GCC unroll 6
    for (int power = 11; power > 0; power -= 2)
        sum = sum * square + 2.0F / (float)power;
    return sum * s;
}

INLINE floats logarithm(floats x) {
    const uint32_t root_half = 0x3F3504F3;
    const ints exponent = (ints)((bits)x - root_half) >> 23;
    const floats mantissa = (floats)((bits)x - ((bits)exponent << 23));
    const floats value = __builtin_convertvector(exponent, floats) * (float)M_LN2 +
                         log_ratio((mantissa - 1) / (mantissa + 1));
    const floats otherwise = choose(x == 0, splat(-INFINITY), choose(x < 0, splat(NAN), x));
    return choose((x > 0) & (x < INFINITY), value, otherwise);
}

/* Also gives its slope, the sigmoid. */
INLINE floats softplus(floats x, floats *sigmoid) {
    const floats small = exp_in_range(at_least(-87, (floats)((bits)x | 0x80000000U)));
    *sigmoid = choose(x < 0, small, splat(1)) / (1 + small);
    return at_least(0, x) + log_ratio(small / (2 + small));
}

/* Times `scale`, which is at least 1. It is never -0. */
INLINE floats elu(floats x, float scale) {
    const floats low = at_least(-20, x), rounded = low * (float)M_LOG2E + ROUNDER;
    const floats r = low - (rounded - ROUNDER) * (float)M_LN2;
    const floats curve = exp_near_zero(r) * times_power_of_two(scale, rounded) - scale;
    return choose((ints)x < 0, curve, x * scale);
}

/* Random bits for the elements from `first`: a keyed hash of each one's index, with the rounds of
 * Wellons's lowbias32. Philox would cost more than the ELU beside it. */
INLINE bits random_bits(uint64_t key, int64_t first) {
    bits x = (bits)lane_numbers() + ((uint32_t)first + (uint32_t)key);
    x = (x ^ x >> 16) * 0x7FEB352DU + (uint32_t)(key >> 32);
    x = (x ^ x >> 15) * 0x846CA68BU;
    return x ^ x >> 16;
}

/* Strictly between 0 and 1. */
INLINE floats random_uniform(uint64_t key, int64_t first) {
    return __builtin_convertvector((ints)(random_bits(key, first) >> 8 | 1), floats) * 0x1p-24F;
}

#endif
