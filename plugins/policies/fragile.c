/* Withholds first where the least hidden confounding would overturn the advice: where the smallest
 * gamma of `predict --gamma` lets another arm's best case reach the recommended arm's worst. */
#include <elsewise/policy.h>
#include <elsewise/sdk/decision.h>
#include <math.h>

enum { HALVINGS = 40 };

/* How far the two arms can close on each other, at one gamma. */
static double reach(const ew_schema *schema, ew_arm_outcome higher, ew_arm_outcome lower,
                    double gamma) {
    double least, most, unused;
    ew_outcome_bounds(schema, higher, gamma, &least, &unused);
    ew_outcome_bounds(schema, lower, gamma, &unused, &most);
    return higher.mean - least + most - lower.mean;
}

/* From 0 to 1, and rising as that smallest gamma falls. */
static double fragility(const ew_schema *schema, ew_arm_outcome higher, ew_arm_outcome lower) {
    const double lead = higher.mean - lower.mean;
    if (lead == 0)
        return 1;
    /* Gaussian bounds all grow in the same proportion with gamma, so any one gamma orders them. */
    if (schema->outcome_kind != EW_OUTCOME_BINARY) {
        const double some = reach(schema, higher, lower, 2);
        return some / (some + lead);
    }
    double inverse = 0;
    for (int halving = 1; halving <= HALVINGS; halving++) {
        const double tried = inverse + ldexp(1, -halving);
        inverse = reach(schema, higher, lower, 1 / tried) >= lead ? tried : inverse;
    }
    return inverse;
}

static ew_arm_outcome outcome_of(const ew_evidence *evidence, int64_t row, int64_t arm) {
    const ew_query *query = evidence->query;
    const int64_t first = ew_draw_index(query, row, arm);
    ew_arm_outcome seen = {.propensity = evidence->propensity[row * query->asked + arm]};
    for (int64_t j = first; j < first + query->draws; j++) {
        seen.mean += evidence->draws->mean[j] / query->draws;
        seen.noise += evidence->draws->noise[j] / query->draws;
    }
    return seen;
}

static ew_status score(const ew_host *host, const void *settings, const void *state,
                       const ew_evidence *evidence, double *scores) {
    (void)settings, (void)state;
    const ew_schema *schema = evidence->rows->schema;
    const int64_t arms = evidence->query->asked;
    ew_arm_outcome *seen = EW_NEW(host, ew_arm_outcome, arms);
    double *means = EW_NEW(host, double, arms);
    if (!seen || !means)
        return EW_FAILED;
    for (int64_t row = 0; row < evidence->rows->count; row++) {
        for (int64_t arm = 0; arm < arms; arm++) {
            seen[arm] = outcome_of(evidence, row, arm);
            means[arm] = seen[arm].mean;
        }
        const int64_t best = ew_best_arm(schema, means, NULL, arms);
        scores[row] = 0;
        for (int64_t other = 0; other < arms; other++)
            if (other != best)
                scores[row] = fmax(scores[row], schema->lower_is_better
                                                    ? fragility(schema, seen[other], seen[best])
                                                    : fragility(schema, seen[best], seen[other]));
    }
    return EW_OK;
}

static const ew_policy policy = {
    .size = sizeof policy,
    .needs = EW_POLICY_NEEDS_PROPENSITY,
    .reason = "a weak hidden confounder could overturn the advice",
    .score = score,
};

EW_PLUGIN(.kind = EW_KIND_POLICY, .name = "fragile",
          .summary = "Withholds where the least hidden confounding would overturn the advice",
          .vtable = &policy)
