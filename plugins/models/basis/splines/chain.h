/* The Markov chains over sums of terms. */
#ifndef SPLINES_CHAIN_H
#define SPLINES_CHAIN_H

#include "model.h"

typedef struct {
    int64_t chains, burn_in, kept, terms;
    double effort;
} chain_plan;

/* Runs the chains side by side, and gives the model their draws. */
ew_status sample_terms(const ew_host *host, const chain_plan *plan, const ew_rows *rows,
                       uint64_t seed, spline_model *model);

#endif
