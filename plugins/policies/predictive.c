/* Withholds where a person's own difference in outcomes is hard to foresee, whether for lack of
 * data or through noise (Jesson, Mindermann, Shalit and Gal 2020, appendix A.4).
 *
 *     score = variance over draws of y(x, 1) - y(x, 0)
 *
 * Each y is sampled about its draw's mean, independently for each treatment. With more arms the
 * score is the largest such variance between the recommended arm and another. */
#include "contrast.h"

#include <elsewise/sdk/random.h>

static void sample_outcomes(const ew_evidence *evidence, int64_t row, double *outcomes) {
    const ew_query *query = evidence->query;
    const double *mean = evidence->draws->mean + ew_draw_index(query, row, 0);
    const double *noise = evidence->draws->noise + ew_draw_index(query, row, 0);
    const int binary = evidence->rows->schema->outcome_kind == EW_OUTCOME_BINARY;
    ew_random random = ew_random_from(ew_seed_row(evidence->seed, evidence->rows, row));
    for (int64_t i = 0; i < query->asked * query->draws; i++)
        outcomes[i] = binary ? ew_random_uniform(&random) < mean[i]
                             : mean[i] + noise[i] * ew_random_normal(&random);
}

static ew_status score(const ew_host *host, const void *settings, const void *state,
                       const ew_evidence *evidence, double *scores) {
    (void)settings, (void)state;
    const ew_query *query = evidence->query;
    double *outcomes = EW_NEW(host, double, (query->asked * query->draws));
    if (!outcomes)
        return EW_FAILED;
    ew_warn_without_spread(host, evidence, "predictive");
    for (int64_t row = 0; row < evidence->rows->count; row++) {
        sample_outcomes(evidence, row, outcomes);
        scores[row] = ew_contrast_variance(query, outcomes, ew_best_treatment(evidence, row));
    }
    return EW_OK;
}

static const ew_policy policy = {
    .size = sizeof policy,
    .needs = EW_POLICY_NEEDS_DRAWS,
    .reason = "the outcome is hard to foresee",
    .score = score,
};

EW_PLUGIN(.kind = EW_KIND_POLICY, .name = "predictive",
          .summary = "Withholds where sampled outcomes, noise included, disagree about the effect",
          .vtable = &policy)
