/* The shapes that a factor can take. Each is a few branchless operations, so rows go in vectors. */
#include "../vectorised.h"
#include "model.h"

#include <math.h>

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

#define MULTIPLY_BY(shape)                                                                         \
    for (int64_t first = 0; first < stride; first += ROW_GROUP)                                    \
        for (int i = 0; i < ROW_GROUP; i++)                                                        \
            values[first + i] *= shape((column[first + i] - by.knot) * by.rate);                   \
    break

VECTORISED static void multiply(factor by, const float *restrict column, int64_t stride,
                                float *restrict values) {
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

void multiply_factors(const term *of, const input_table *table, row_span span, float *values) {
    for (int64_t first = span.first; first < span.end; first += ROW_GROUP)
        for (int i = 0; i < ROW_GROUP; i++)
            values[first + i] = 1;
    for (const factor *by = of->factors; by < of->factors + of->degree; by++)
        multiply(*by, table->values + by->input * table->stride + span.first, span.end - span.first,
                 values + span.first);
}

/* With two arms, the treated arm's own terms already set it against the control, so this contrast
 * moves both instead. */
double contrast_value(int32_t contrast, int64_t arm, int64_t arms) {
    if (contrast == AGAINST_CONTROL)
        return (arm > 0) - (arms == 2 ? 0.5 : 0);
    return contrast == EVERY_ARM || contrast == arm;
}

VECTORISED static void scale_by_contrast(const float *restrict values, const float *restrict arms,
                                         const double *restrict scales, float arm, float in_arm,
                                         float elsewhere, int64_t stride, double *restrict column) {
    for (int64_t first = 0; first < stride; first += ROW_GROUP)
        for (int i = 0; i < ROW_GROUP; i++)
            column[first + i] = values[first + i] * (arms[first + i] == arm ? in_arm : elsewhere) *
                                scales[first + i];
}

/* Every contrast sets at most one arm apart. */
void evaluate_term(const term *of, const input_table *table, row_span span, const float *arms,
                   int64_t arm_count, const double *scales, float *scratch, double *column) {
    const int64_t apart = of->contrast > 0 ? of->contrast : 0;
    multiply_factors(of, table, span, scratch);
    scale_by_contrast(scratch + span.first, arms + span.first, scales + span.first, (float)apart,
                      (float)contrast_value(of->contrast, apart, arm_count),
                      (float)contrast_value(of->contrast, apart + 1, arm_count),
                      span.end - span.first, column + span.first);
}
