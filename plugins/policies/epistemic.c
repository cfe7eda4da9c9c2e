/* Withholds where the model's draws disagree about the effect: equation 9 of Jesson, Mindermann,
 * Shalit and Gal (2020), "Identifying causal-effect inference failure with uncertainty-aware
 * models".
 *
 *     score = variance over draws of mu(x, 1) - mu(x, 0)
 *
 * With more arms it is the largest such variance between the recommended arm and another. */
#include "contrast.h"

static ew_status score(const ew_host *host, const void *settings, const void *state,
                       const ew_evidence *evidence, double *scores) {
    (void)settings, (void)state;
    const ew_query *query = evidence->query;
    ew_warn_without_spread(host, evidence, "epistemic");
    for (int64_t row = 0; row < evidence->rows->count; row++) {
        const double *means = evidence->draws->mean + ew_draw_index(query, row, 0);
        scores[row] = ew_contrast_variance(query, means, ew_best_treatment(evidence, row));
    }
    return EW_OK;
}

static const ew_policy policy = {
    .size = sizeof policy,
    .needs = EW_POLICY_NEEDS_DRAWS,
    .reason = "the model is unsure of the effect",
    .score = score,
};

EW_PLUGIN(.kind = EW_KIND_POLICY, .name = "epistemic",
          .summary = "Withholds where the model's draws disagree about the effect",
          .vtable = &policy)
