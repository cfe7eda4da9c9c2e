/* Bayesian backfitting: the Markov chain over a sum of trees. */
#ifndef BART_SAMPLER_H
#define BART_SAMPLER_H

#include "forest.h"
#include "tree.h"

typedef struct {
    const ew_bins *bins;
    const float *outcomes; /* scaled, or 0 and 1 if probit */
    const float *weights;  /* padded; may be NULL */
    int probit;

    forest_layout layout;
    tree_prior prior;
    double leaf_variance;
    double noise_guess;           /* the noise's standard deviation at the start */
    double noise_df, noise_scale; /* its variance is noise_df noise_scale / chi-squared */

    int64_t chains, burn_in, kept, thin;
    uint64_t seed;
    double progress_share; /* of the whole fit */
} sampler_plan;

/* Runs the chains side by side, and pools their draws. */
ew_status sample_forest(const ew_host *host, const sampler_plan *plan, forest *grown);

#endif
