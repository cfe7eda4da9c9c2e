/* A term is a product of factors, each a simple function of one column. */
#ifndef HINGES_TERM_H
#define HINGES_TERM_H

#include "../bins.h"

enum { MOST_FACTORS = 4, MOST_CHOSEN = 80 };

/* Each kind with a knot has its mirror image after it. */
enum { LINE, STEP_UP, STEP_DOWN, HINGE_UP, HINGE_DOWN, KIND_COUNT };

typedef struct {
    int32_t column, kind;
    float knot;
} factor;

typedef struct {
    int32_t count; /* 0 for the intercept */
    factor factors[MOST_FACTORS];
} term;

static inline term times(term parent, factor last) {
    parent.factors[parent.count++] = last;
    return parent;
}

static inline term without(term own, int32_t place) {
    own.factors[place] = own.factors[--own.count];
    own.factors[own.count] = (factor){0};
    return own;
}

static inline float factor_value(int32_t kind, float knot, float x) {
    switch (kind) {
    case STEP_UP:
        return x > knot;
    case STEP_DOWN:
        return x <= knot;
    case HINGE_UP:
        return x > knot ? x - knot : 0;
    case HINGE_DOWN:
        return x > knot ? 0 : knot - x;
    default:
        return x;
    }
}

/* What the terms are chosen from. */
typedef struct {
    int64_t count;        /* padded as by ew_padded, with rows of no weight */
    const float *columns; /* width x count */
    const ew_cuts *cuts;
    const ew_bins *bins;
    const double *outcomes;
    const float *roots; /* of the rows' weights */

    /* The indices come last. The first was fitted to the outcomes, so it costs so much more. */
    int64_t first_index;
    double fitted_cost;
} column_table;

void multiply_by_term(const column_table *data, const term *own, float *values);

/* The term in each row, times the root of the row's weight. */
void term_values(const column_table *data, const term *own, float *values);

#endif
