/* The two hypotheses are compared on the squared error that they would have on new rows. An
 * instrument's scores are too noisy to spare rows for that. So the fit's gain on its own rows is
 * charged its optimism, which is twice its posterior variance (Efron 2004; Watanabe 2010). */
#include "variation.h"

#include "regress.h"

#include <elsewise/sdk/inference.h>
#include <elsewise/sdk/statistics.h>

/* That it varies, before the rows are seen. */
static const double PRIOR_ODDS = 0.5;

/* The mean posterior variance of a row's distance from the centre. */
static ew_status drawn_variance(const ew_host *host, const ew_fit *fit, const ew_rows *plain,
                                uint64_t seed, double *variance) {
    drawn_sample sample;
    EW_TRY(draw_on_sample(host, fit, plain, seed, &sample));
    double centres[SAMPLE_DRAWS] = {0}, total = 0, squares = 0;
    for (int64_t i = 0; i < sample.rows.count; i++) {
        const double *own = sample.draws.mean + i * SAMPLE_DRAWS;
        const double weight = ew_weight_of(&sample.rows, i), mean = ew_average(own, SAMPLE_DRAWS);
        total += weight;
        for (int j = 0; j < SAMPLE_DRAWS; j++) {
            centres[j] += weight * (own[j] - mean);
            squares += weight * pow(own[j] - mean, 2);
        }
    }
    for (int j = 0; j < SAMPLE_DRAWS; j++)
        squares -= centres[j] * centres[j] / total;
    *variance = squares / total / (SAMPLE_DRAWS - 1);
    release_sample(host, &sample);
    return EW_OK;
}

/* Means over the rows, of each answer's distance from the centre. */
typedef struct {
    double information; /* its square */
    double agreement;   /* its product with the outcome, as on new rows */
    double error;       /* the standard error of that, with the rows' clusters */
} evidence;

/* That the mean varies by `part` of what the fit says. */
static double probability_of(evidence seen, double part) {
    const double gain = 2 * part * seen.agreement - part * part * seen.information;
    return ew_expit(gain * seen.information / (2 * seen.error * seen.error) + log(PRIOR_ODDS));
}

ew_status variation_weigh(const ew_host *host, const ew_fit *fit, const ew_rows *plain,
                          uint64_t seed, variation *found) {
    double *added, *products = EW_NEW(host, double, plain->count), variance;
    ew_sampling as_sampled;
    EW_TRY(products ? expect_from(host, fit, plain->schema, plain, &added) : EW_FAILED);
    EW_TRY(drawn_variance(host, fit, plain, seed, &variance));
    EW_TRY(ew_sampling_of(host, plain, &as_sampled));
    const double flat = weighted_average(plain, plain->outcomes);
    found->centre = weighted_average(plain, added);
    for (int64_t i = 0; i < plain->count; i++) {
        added[i] -= found->centre;
        products[i] = added[i] * (plain->outcomes[i] - flat - added[i]);
        added[i] *= added[i];
    }
    const ew_estimated_mean rest = ew_weighted_mean(&as_sampled, products);
    evidence seen = {.information = weighted_average(plain, added), .error = rest.standard_error};
    seen.agreement = seen.information + rest.value - variance;
    host->release(host, added);
    host->release(host, products);

    /* A regression that overfits may be worse than none, and a part of it still far better. */
    const double part = fmin(seen.agreement / seen.information, 1);
    const double share = fmax(probability_of(seen, 1), part * probability_of(seen, part));
    found->share = share <= 0.99 ? share : 1;
    return EW_OK;
}

void variation_shrink(const variation *found, double *draws, int64_t count) {
    const double move = (1 - found->share) * (found->centre - ew_average(draws, count));
    for (int64_t j = 0; j < count; j++)
        draws[j] += move;
}
