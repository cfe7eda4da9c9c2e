/* Withholds where seeing an outcome would teach the model most: the mutual information between the
 * outcome and the weights, which figure 4 of Jesson, Mindermann, Shalit and Gal (2020) plots.
 *
 *     I(t)  = H[mean over draws of p(y | x, t)] - mean over draws of H[p(y | x, t)]
 *     score = the sum of I(t) over the asked treatments, in nats
 *
 * For a continuous outcome the first entropy is that of a Gaussian with the mixture's variance,
 * which bounds it from above. */
#include <elsewise/policy.h>

#include <elsewise/sdk/statistics.h>
#include <float.h>
#include <math.h>

static double bernoulli_entropy(double p) {
    return p > 0 && p < 1 ? -p * log(p) - (1 - p) * log1p(-p) : 0;
}

static double binary_information(const double *chances, int64_t draws) {
    double within = 0;
    for (int64_t j = 0; j < draws; j++)
        within += bernoulli_entropy(chances[j]) / draws;
    return bernoulli_entropy(ew_average(chances, draws)) - within;
}

/* A model that claims no noise has endless information; a floor keeps such rows in order. */
static double gaussian_information(const double *means, const double *noise, int64_t draws) {
    const double centre = ew_average(means, draws);
    double variance = 0, log_within = 0;
    for (int64_t j = 0; j < draws; j++) {
        const double within = fmin(fmax(noise[j] * noise[j], DBL_MIN), DBL_MAX);
        variance += (pow(means[j] - centre, 2) + within) / draws;
        log_within += log(within) / draws;
    }
    return (log(fmin(variance, DBL_MAX)) - log_within) / 2;
}

static ew_status score(const ew_host *host, const void *settings, const void *state,
                       const ew_evidence *evidence, double *scores) {
    (void)host, (void)settings, (void)state;
    const ew_query *query = evidence->query;
    const int binary = evidence->rows->schema->outcome_kind == EW_OUTCOME_BINARY;
    for (int64_t row = 0; row < evidence->rows->count; row++) {
        scores[row] = 0;
        for (int64_t asked = 0; asked < query->asked; asked++) {
            const int64_t at = ew_draw_index(query, row, asked);
            const double *means = evidence->draws->mean + at, *noise = evidence->draws->noise + at;
            scores[row] += fmax(0, binary ? binary_information(means, query->draws)
                                          : gaussian_information(means, noise, query->draws));
        }
    }
    return EW_OK;
}

static const ew_policy policy = {
    .size = sizeof policy,
    .needs = EW_POLICY_NEEDS_DRAWS,
    .reason = "the model has much to learn about the outcome",
    .score = score,
};

EW_PLUGIN(.kind = EW_KIND_POLICY, .name = "information",
          .summary = "Withholds where the outcome would say most about the model's weights",
          .vtable = &policy)
