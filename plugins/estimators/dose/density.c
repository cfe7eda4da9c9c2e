#include "density.h"

#include "../effect.h"
#include "../ranked.h"

#include <elsewise/sdk/statistics.h>

enum { ROWS_OF_A_STRATUM = 200, MOST_STRATA = 10 };

static const double HALF_STRETCH = 0.25; /* of scores, on either side of a dose's own */
static const double LEAST_SPREAD = 0.3;  /* as a share of the mean one */

static places places_in(const dose_density *density, int64_t stratum) {
    const int64_t count = density->scale->count;
    return (places){count * stratum / density->stratum_count,
                    count * (stratum + 1) / density->stratum_count};
}

/* `errors` are by row. */
static ew_status stratify_errors(const ew_host *host, const double *errors, dose_density *density) {
    const int64_t count = density->scale->count;
    ranked *by_centre = EW_NEW(host, ranked, count);
    density->strata = EW_NEW(host, int32_t, count);
    if (!by_centre || !density->strata)
        return EW_FAILED;
    for (int64_t i = 0; i < count; i++)
        by_centre[i] = (ranked){density->centres[i], i};
    sort_ranked(by_centre, count);
    density->stratum_count = (int64_t)fmin(ceil((double)count / ROWS_OF_A_STRATUM), MOST_STRATA);
    for (int32_t stratum = 0; stratum < density->stratum_count; stratum++) {
        const places own = places_in(density, stratum);
        for (int64_t k = own.first; k < own.end; k++) {
            density->strata[by_centre[k].index] = stratum;
            density->errors[k] = errors[by_centre[k].index];
        }
        ew_sort_numbers(density->errors + own.first, own.end - own.first);
    }
    host->release(host, by_centre);
    return EW_OK;
}

ew_status fit_density(const ew_host *host, const ew_question *question, const dose_scale *scale,
                      dose_density *density) {
    const int64_t count = scale->count;
    double *room = EW_NEW(host, double, 4 * count);
    if (!room)
        return EW_FAILED;
    *density = (dose_density){scale, room, .spreads = room + count, .errors = room + 2 * count};
    double *by_row = room + 3 * count, usual = 0;
    for (int64_t k = 0; k < count; k++)
        by_row[scale->rows[k]] = density->scores[k] = ew_normal_quantile((k + 0.5) / count);

    const ew_helpers *centres, *spreads;
    EW_TRY(regress_on_covariates(host, question, by_row, EW_OUTCOME_CONTINUOUS, &centres));
    density->centres = centres->outcome;
    for (int64_t i = 0; i < count; i++) {
        density->errors[i] = by_row[i] - density->centres[i];
        by_row[i] = fabs(density->errors[i]);
        usual += by_row[i] / count;
    }
    EW_TRY(regress_on_covariates(host, question, by_row, EW_OUTCOME_CONTINUOUS, &spreads));
    for (int64_t i = 0; i < count; i++) {
        density->spreads[i] = fmax(spreads->outcome[i], fmax(LEAST_SPREAD * usual, 1e-9));
        by_row[i] = density->errors[i] / density->spreads[i];
    }
    return stratify_errors(host, by_row, density);
}

static double errors_below(const dose_density *density, double score, int64_t row) {
    const places alike = places_in(density, density->strata[row]);
    return (double)ew_count_below(density->errors + alike.first, alike.end - alike.first,
                                  (score - density->centres[row]) / density->spreads[row]);
}

static double dose_at(const dose_density *density, double score) {
    return density->scale->doses[ew_count_below(density->scores, density->scale->count - 1, score)];
}

/* The places of the doses around one. Neither side goes over twice as far as the other, lest it
 * cross a gap to rows of another kind. */
static places stretch_around(const dose_density *density, double dose) {
    const dose_scale *scale = density->scale;
    const places own = places_of(scale, dose);
    const double score = (density->scores[own.first] + density->scores[own.end - 1]) / 2;
    const double low = dose_at(density, score - HALF_STRETCH);
    const double high = dose_at(density, score + HALF_STRETCH);
    const double reach = 2 * fmin(dose - low, high - dose);
    return (places){places_of(scale, fmax(low, dose - reach)).first,
                    places_of(scale, fmin(high, dose + reach)).end};
}

double relative_density(const dose_density *density, double dose, int64_t row) {
    const int64_t count = density->scale->count;
    const places near = stretch_around(density, dose);
    const double *scores = density->scores;
    const double low =
        near.first > 0 ? (scores[near.first - 1] + scores[near.first]) / 2 : -INFINITY;
    const double high = near.end < count ? (scores[near.end - 1] + scores[near.end]) / 2 : INFINITY;
    const double for_row = errors_below(density, high, row) - errors_below(density, low, row);
    const double for_anyone = (double)(near.end - near.first) / density->stratum_count;
    return (for_row + 0.25) / (for_anyone + 0.25);
}
