/* The log of a relative risk, by boosting Cox's partial likelihood (Ridgeway 1999). It has slopes,
 * which the arms share and may depart from, and small trees on the covariates, the arm and the
 * period for what those miss. A term enters only if it gains more than the best of as many would by
 * chance, so the fit stops by itself. */
#ifndef SURVIVAL_RISK_H
#define SURVIVAL_RISK_H

#include "spells.h"

enum { DEPTH = 3, MOST_TREES = 100 };

/* The terms are the features, winsorised and standardised, and then the numbers' bends: their
 * orthogonal polynomials of the second to the fourth degree. */
typedef struct {
    int64_t width, term_count;
    int64_t *sources; /* each term's feature */
    float *terms;     /* rows x terms */
    uint8_t *bins;    /* rows x features */
} risk_inputs;

/* All the nodes of a level ask one question: whether an input's bin is above the cut. The inputs
 * are the features, the period, and a flag for each arm. */
typedef struct {
    int depth;
    int64_t inputs[DEPTH];
    int cuts[DEPTH];
    double leaves[1 << DEPTH];
} tree;

typedef struct {
    const risk_inputs *inputs;
    double *slopes; /* the shared ones, and then each arm's own */
    int tree_count;
    tree trees[MOST_TREES];
} risk_model;

ew_status prepare_inputs(const ew_host *host, const ew_rows *rows, risk_inputs *made);

ew_status fit_risk(const ew_host *host, const risk_inputs *inputs, const spells *training,
                   risk_model *fitted);

/* From the spell's row, arm and period. */
double log_risk_of(const risk_model *fitted, const spell *one);

#endif
