/* A fitted model: posterior draws, each a short sum of terms. */
#ifndef SPLINES_MODEL_H
#define SPLINES_MODEL_H

#include "../link.h"

#include <elsewise/sdk/fits.h>
#include <elsewise/sdk/statistics.h>
#include <math.h>

enum {
    MOST_FACTORS = 3,
    MOST_PARTNERS = 5,
    ROW_GROUP = 64, /* columns are padded to a multiple of this, for vector code */
    ARM_LIMIT = 100,
};

enum {
    SHAPE_LINE,
    SHAPE_STEP,
    SHAPE_HINGE,
    SHAPE_RAMP, /* a smooth step */
    SHAPE_BUMP,
    SHAPE_SQUARE,
    SHAPE_WAVE,
    SHAPE_COUNT,
};

/* shape((input - knot) rate). `rank` is the knot's place among the rows, from 0 to 1. */
typedef struct {
    int32_t input, shape;
    float knot, rate, rank;
} factor;

/* An input that joins a factor's own, so that the factor runs along a mix of them. */
typedef struct {
    int32_t input;
    float slope;
} partner;

/* A term's contrast is an arm's number if it belongs to that arm alone, or one of these. */
enum { EVERY_ARM = -2, AGAINST_CONTROL = -1 };

typedef struct {
    int32_t degree, contrast;
    int32_t size; /* picks the prior variance of its coefficient */
    factor factors[MOST_FACTORS];
    float mean, drawn; /* its coefficient, given the other terms of a draw */
    int32_t negated;   /* the first two of three factors give way to 1 less their product */
    int32_t partner_count;
    partner partners[MOST_PARTNERS]; /* of the first factor */
} term;

/* A column that factors can read: a feature or a propensity, clipped and standardised. */
typedef struct {
    int64_t source; /* a feature, or the feature count plus an arm */
    int64_t logged; /* takes the logarithm of its distance from `origin` */
    double low, high, origin, centre, scale;
} input;

typedef struct {
    const ew_schema *schema;
    int64_t link;
    double centre, scale; /* outcome = centre + scale * inverse link(baseline + sum of terms) */
    double baseline;
    log_link log;
    const ew_propensity *propensity; /* may be NULL */
    int64_t input_count;
    input *inputs;

    int64_t draw_count, term_count;
    int32_t *term_counts; /* by draw */
    term *terms;
    double noise;
} spline_model;

/* Vectors load twice as fast from the start of a cache line. This needs LINE_FLOATS spare. */
enum { LINE_FLOATS = 16 };

static inline float *next_cache_line(float *memory) {
    return memory + -(uintptr_t)memory / sizeof(float) % LINE_FLOATS;
}

/* Some rows' inputs, column by column. */
typedef struct {
    int64_t count, stride;
    float *values;
} input_table;

static inline float *input_column(const input_table *table, int64_t column) {
    return next_cache_line(table->values) + column * table->stride;
}

/* Whole groups of rows. */
typedef struct {
    int64_t first, end;
} row_span;

/* inputs.c */

ew_status choose_inputs(const ew_host *host, const ew_rows *rows, spline_model *model);
ew_status read_inputs(const ew_host *host, const spline_model *model, const ew_rows *rows,
                      input_table *table);

/* terms.c */

/* Fills a span of the column with the product of a term's factors, times the contrast under each
 * row's arm, and times its scale. All arrays are padded. */
void evaluate_term(const term *of, const input_table *table, row_span span, const float *arms,
                   int64_t arm_count, const float *scales, float *column);

typedef struct {
    float shared[ROW_GROUP];
    float own[ARM_LIMIT][ROW_GROUP];
} group_sums;

/* Sums the terms over the group of rows at `first`, with their mean coefficients and, unless
 * `at_draw` is NULL, with their drawn ones. */
void sum_terms(const term *terms, int64_t count, const input_table *table, int64_t first,
               int64_t arms, group_sums *at_mean, group_sums *at_draw);

/* The expected outcome in scaled units, from the sum of terms. */
static inline double inverse_link(const spline_model *model, double sum) {
    const double linear = model->baseline + sum;
    if (model->link == LINK_IDENTITY)
        return linear;
    return model->link == LINK_LOG ? log_link_mean(&model->log, linear) : ew_expit(linear);
}

/* predict.c and archive.c */

ew_status splines_predict(const ew_host *host, const void *state, const ew_query *query,
                          const ew_draws *draws);
ew_status splines_save(const ew_host *host, const void *state, const ew_archive *archive);
ew_status splines_load(const ew_host *host, const ew_component *propensity, const ew_schema *schema,
                       const ew_archive *archive, void **state);

#endif
