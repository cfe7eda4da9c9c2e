/* The shapes that a factor can take. Each is a few branchless operations, so rows go in vectors. */
#include "model.h"

#include <elsewise/sdk/dense.h>
#include <math.h>
#include <string.h>

static inline float hinge(float place) {
    return (place + fabsf(place)) / 2;
}

static inline float step(float place) {
    return (float)(place > 0);
}

/* The logistic function, to within 0.01. */
static inline float ramp(float place) {
    const float stretched = place * (1 + place * place / 12);
    return 0.5F + 0.5F * stretched / sqrtf(4 + stretched * stretched);
}

/* Close to exp(-place^2 / 2). */
static inline float bump(float place) {
    const float root = 1 / (1 + place * place / 8 * (1 + place * place / 16));
    return root * root * root * root;
}

/* The cosine, to within 0.001: an odd polynomial of a triangle wave. */
static inline float wave(float place) {
    const float turns = fabsf(place) * (float)(0.5 / M_PI);
    const float triangle = 4 * fabsf(turns - (float)(int32_t)turns - 0.5F) - 1;
    const float square = triangle * triangle;
    return triangle * (1.5706F + square * (0.0727F * square - 0.6433F));
}

static inline float line(float place) {
    return place;
}

static inline float square(float place) {
    return place * place / 2;
}

#define INLINE __attribute__((always_inline)) static inline

#define MULTIPLY_BY(shape)                                                                         \
    for (int i = 0; i < ROW_GROUP; i++)                                                            \
        values[i] *= shape((column[i] - by.knot) * by.rate);                                       \
    break

INLINE void multiply(factor by, const float *restrict column, float *restrict values) {
    switch (by.shape) {
    case SHAPE_LINE:
        MULTIPLY_BY(line);
    case SHAPE_STEP:
        MULTIPLY_BY(step);
    case SHAPE_HINGE:
        MULTIPLY_BY(hinge);
    case SHAPE_RAMP:
        MULTIPLY_BY(ramp);
    case SHAPE_BUMP:
        MULTIPLY_BY(bump);
    case SHAPE_SQUARE:
        MULTIPLY_BY(square);
    default:
        MULTIPLY_BY(wave);
    }
}

INLINE void add_scaled(float *restrict sums, float coefficient, const float *restrict values) {
    for (int i = 0; i < ROW_GROUP; i++)
        sums[i] += coefficient * values[i];
}

/* Independent inputs would give it their own spread. */
INLINE const float *mix(const term *of, const float *inputs, int64_t stride,
                        float *restrict mixed) {
    float squares = 1;
    for (int32_t i = 0; i < of->partner_count; i++)
        squares += of->partners[i].slope * of->partners[i].slope;
    const float scale = 1 / sqrtf(squares), *own = inputs + of->factors[0].input * stride;
    for (int i = 0; i < ROW_GROUP; i++)
        mixed[i] = scale * own[i];
    for (const partner *next = of->partners; next < of->partners + of->partner_count; next++)
        add_scaled(mixed, scale * next->slope, inputs + next->input * stride);
    return mixed;
}

INLINE void multiply_factors(const term *of, const input_table *table, int64_t first,
                             float *restrict values) {
    _Alignas(64) float mixed[ROW_GROUP];
    const float *inputs = input_column(table, 0) + first;
    for (int i = 0; i < ROW_GROUP; i++)
        values[i] = 1;
    for (int32_t next = 0; next < of->degree; next++) {
        for (int i = 0; next == 2 && of->negated && i < ROW_GROUP; i++)
            values[i] = 1 - values[i];
        multiply(of->factors[next],
                 next == 0 && of->partner_count ? mix(of, inputs, table->stride, mixed)
                                                : inputs + of->factors[next].input * table->stride,
                 values);
    }
}

/* With two arms, the treated arm's own terms already set it against the control, so this contrast
 * moves both instead. */
static float contrast_value(int32_t contrast, int64_t arm, int64_t arms) {
    if (contrast == AGAINST_CONTROL)
        return (float)(arm > 0) - (arms == 2 ? 0.5F : 0);
    return (float)(contrast == EVERY_ARM || contrast == arm);
}

/* Every contrast sets at most one arm apart. */
EW_VECTORISED static void evaluate(const term *of, const input_table *table, row_span span,
                                   const float *restrict arms, int64_t arm_count,
                                   const float *restrict scales, float *restrict column) {
    const int64_t apart = of->contrast > 0 ? of->contrast : 0;
    const float arm = (float)apart, in_arm = contrast_value(of->contrast, apart, arm_count),
                elsewhere = contrast_value(of->contrast, apart + 1, arm_count);
    for (int64_t first = span.first; first < span.end; first += ROW_GROUP) {
        multiply_factors(of, table, first, column + first);
        for (int i = 0; i < ROW_GROUP; i++)
            column[first + i] *= (arms[first + i] == arm ? in_arm : elsewhere) * scales[first + i];
    }
}

void evaluate_term(const term *of, const input_table *table, row_span span, const float *arms,
                   int64_t arm_count, const float *scales, float *column) {
    evaluate(of, table, span, arms, arm_count, scales, column);
}

INLINE void add_term(group_sums *sums, int64_t arms, int32_t contrast, float coefficient,
                     const float *values) {
    if (contrast != AGAINST_CONTROL)
        add_scaled(contrast == EVERY_ARM ? sums->shared : sums->own[contrast], coefficient, values);
    else
        for (int64_t arm = 0; arm < arms; arm++)
            add_scaled(sums->own[arm], coefficient * contrast_value(contrast, arm, arms), values);
}

EW_VECTORISED static void add_terms(const term *terms, int64_t count, const input_table *table,
                                    int64_t first, int64_t arms, group_sums *at_mean,
                                    group_sums *at_draw) {
    for (const term *next = terms; next < terms + count; next++) {
        _Alignas(64) float values[ROW_GROUP];
        multiply_factors(next, table, first, values);
        add_term(at_mean, arms, next->contrast, next->mean, values);
        if (at_draw)
            add_term(at_draw, arms, next->contrast, next->drawn, values);
    }
}

void sum_terms(const term *terms, int64_t count, const input_table *table, int64_t first,
               int64_t arms, group_sums *at_mean, group_sums *at_draw) {
    memset(at_mean, 0, (1 + arms) * sizeof at_mean->shared);
    if (at_draw)
        memset(at_draw, 0, (1 + arms) * sizeof at_draw->shared);
    add_terms(terms, count, table, first, arms, at_mean, at_draw);
}
