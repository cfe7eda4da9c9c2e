#include "anchor.h"

#include "regress.h"

#include <elsewise/sdk/inference.h>
#include <elsewise/sdk/random.h>
#include <elsewise/sdk/statistics.h>

static const double LEAST_CHANCE = 1e-9;

static double direction_of(const double *directions, int64_t row) {
    return directions ? directions[row] : 1;
}

/* How far an expected outcome moves with its link. */
static double response(const ew_rows *plain, double mean) {
    return plain->schema->outcome_kind == EW_OUTCOME_BINARY ? mean * (1 - mean) : 1;
}

/* The draws' standard deviation of the slope. */
static ew_status drawn_error(const ew_host *host, const ew_fit *fit, const ew_rows *plain,
                             const double *directions, uint64_t seed, double *error) {
    drawn_sample sample;
    EW_TRY(draw_on_sample(host, fit, plain, seed, &sample));
    double slopes[SAMPLE_DRAWS] = {0}, scale = 0;
    for (int64_t i = 0; i < sample.rows.count; i++) {
        const double *own = sample.draws.mean + i * SAMPLE_DRAWS;
        const double direction = direction_of(directions, sample.picked[i]);
        const double pull = ew_weight_of(&sample.rows, i) * direction;
        scale += pull * direction * response(plain, ew_average(own, SAMPLE_DRAWS));
        for (int j = 0; j < SAMPLE_DRAWS; j++)
            slopes[j] += pull * own[j];
    }
    *error = ew_mean_of(slopes, SAMPLE_DRAWS).standard_error * sqrt(SAMPLE_DRAWS) / scale;
    release_sample(host, &sample);
    return EW_OK;
}

ew_status anchor_fit(const ew_host *host, const ew_fit *fit, const ew_rows *plain,
                     const double *directions, double widening, uint64_t seed, anchor *made) {
    double *scores, *shares = EW_NEW(host, double, plain->count), drawn;
    EW_TRY(shares ? expect_from(host, fit, plain->schema, plain, &scores) : EW_FAILED);
    for (int64_t i = 0; i < plain->count; i++) {
        const double direction = direction_of(directions, i);
        shares[i] = direction * direction * response(plain, scores[i]);
        scores[i] = direction * (plain->outcomes[i] - scores[i]);
    }
    ew_rows apart = *plain;
    apart.clusters = apart.crossed_clusters = NULL;
    ew_sampling as_sampled, if_independent;
    EW_TRY(ew_sampling_of(host, plain, &as_sampled));
    EW_TRY(ew_sampling_of(host, &apart, &if_independent));
    EW_TRY(drawn_error(host, fit, plain, directions, seed, &drawn));
    const ew_estimated_mean miss = ew_weighted_ratio(&as_sampled, scores, shares);
    const double plain_error = ew_weighted_ratio(&if_independent, scores, shares).standard_error;
    host->release(host, scores);
    host->release(host, shares);

    *made = (anchor){.stretch = 1};
    if (!isfinite(miss.value + miss.standard_error + drawn))
        return EW_OK; /* there is no such slope, as where nothing varies */
    const double error = widening * miss.standard_error * ew_critical_value(0.95, miss.degrees) /
                         ew_normal_quantile(0.975);
    made->error = error;
    made->shift = miss.value;
    if (error > drawn && drawn > 0)
        made->stretch = fmax(error / fmax(drawn, plain_error), 1);
    made->jitter = sqrt(fmax(error * error - pow(made->stretch * drawn, 2), 0));
    return EW_OK;
}

/* Normal quantiles, shuffled, in fours of (s, s, -s, -s). So they add nothing to the mean, and are
 * uncorrelated with draws that come in opposite pairs. */
const double *anchor_shifts(const ew_host *host, const anchor *made, const ew_query *query) {
    const int64_t fours = query->draws / 4;
    double *shifts = EW_NEW(host, double, query->draws);
    int64_t *order = shifts ? EW_NEW(host, int64_t, fours) : NULL;
    if (!order)
        return NULL;
    ew_random random = ew_random_from(query->seed);
    ew_random_order(&random, order, fours);
    for (int64_t j = 0; j < query->draws; j++) {
        const int64_t four = j / 4;
        const double size =
            four < fours ? ew_normal_quantile((order[four] + 0.5) / (2.0 * fours)) : 0;
        shifts[j] = made->shift + made->jitter * (j % 4 < 2 ? size : -size);
    }
    return shifts;
}

void anchor_apply(const anchor *made, const double *shifts, double direction, int are_chances,
                  double *draws, int64_t count) {
    for (int64_t j = 0; are_chances && j < count; j++) {
        const double chance = fmin(fmax(draws[j], LEAST_CHANCE), 1 - LEAST_CHANCE);
        draws[j] = log(chance / (1 - chance));
    }
    const double mean = ew_average(draws, count);
    for (int64_t j = 0; j < count; j++) {
        const double moved = mean + made->stretch * (draws[j] - mean) + direction * shifts[j];
        draws[j] = are_chances ? ew_expit(moved) : moved;
    }
}

ew_status anchor_save(const anchor *made, const ew_archive *archive) {
    return archive->write(archive, "anchor", EW_F64, sizeof *made / sizeof(double), made);
}

ew_status anchor_load(const ew_archive *archive, anchor *made) {
    return archive->read(archive, "anchor", EW_F64, sizeof *made / sizeof(double), made);
}
