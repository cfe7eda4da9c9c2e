/* Withholds in both tails of the training rows' propensities (Jesson, Mindermann, Shalit and Gal
 * 2020, appendix A.4).
 *
 *     score = |share of training rows with a lower propensity - share with a higher one|
 *
 * The score is 0 at the median and rises alike towards either end, so one threshold at rate r cuts
 * r / 2 from each tail. With more arms it is the largest of the arms' scores. */
#include <elsewise/policy.h>
#include <elsewise/sdk/statistics.h>
#include <elsewise/speech.h>
#include <math.h>
#include <stdlib.h>

typedef struct {
    int64_t arms, count;
    double *sorted; /* arms x count */
} quantiles;

static quantiles *new_quantiles(const ew_host *host, int64_t arms, int64_t count) {
    quantiles *self = EW_NEW(host, quantiles, 1);
    if (!self)
        return NULL;
    *self = (quantiles){arms, count, EW_NEW(host, double, (arms * count))};
    return self->sorted ? self : NULL;
}

static ew_status fit(const ew_host *host, const void *settings, const ew_evidence *training,
                     void **state) {
    (void)settings;
    const int64_t arms = training->rows->schema->treatment_count, count = training->rows->count;
    quantiles *self = *state = new_quantiles(host, arms, count);
    if (!self)
        return EW_FAILED;
    for (int64_t arm = 0; arm < arms; arm++) {
        double *sorted = self->sorted + arm * count;
        for (int64_t row = 0; row < count; row++)
            sorted[row] = training->propensity[row * arms + arm];
        ew_sort_numbers(sorted, count);
    }
    return EW_OK;
}

static double extremity(const double *sorted, int64_t count, double propensity) {
    const int64_t lower = ew_count_below(sorted, count, propensity);
    const int64_t higher = count - ew_count_below(sorted, count, nextafter(propensity, INFINITY));
    return (double)llabs(lower - higher) / count;
}

static ew_status score(const ew_host *host, const void *settings, const void *state,
                       const ew_evidence *evidence, double *scores) {
    (void)host, (void)settings;
    const quantiles *self = state;
    const int64_t first = self->arms == 2; /* the control then only mirrors the other arm */
    for (int64_t row = 0; row < evidence->rows->count; row++) {
        const double *propensity = evidence->propensity + row * self->arms;
        scores[row] = 0;
        for (int64_t arm = first; arm < self->arms; arm++)
            scores[row] = fmax(scores[row], extremity(self->sorted + arm * self->count, self->count,
                                                      propensity[arm]));
    }
    return EW_OK;
}

static ew_status save(const ew_host *host, const void *state, const ew_archive *archive) {
    (void)host;
    const quantiles *self = state;
    return archive->write(archive, "propensities", EW_F64, self->arms * self->count, self->sorted);
}

static ew_status load(const ew_host *host, const void *settings, const ew_schema *schema,
                      const ew_archive *archive, void **state) {
    (void)settings;
    const int64_t arms = schema->treatment_count;
    const int64_t count = archive->count(archive, "propensities") / arms;
    if (count < 1)
        return EW_REFUSE(host, "the saved policy has no propensities; %s", ew_refit(host));
    quantiles *self = *state = new_quantiles(host, arms, count);
    if (!self)
        return EW_FAILED;
    return archive->read(archive, "propensities", EW_F64, arms * count, self->sorted);
}

static const ew_policy policy = {
    .size = sizeof policy,
    .needs = EW_POLICY_NEEDS_PROPENSITY,
    .reason = "the propensity is extreme",
    .score = score,
    .fit = fit,
    .save = save,
    .load = load,
};

EW_PLUGIN(.kind = EW_KIND_POLICY, .name = "propensity_quantiles",
          .summary = "Withholds in both tails of the training rows' propensities",
          .vtable = &policy)
