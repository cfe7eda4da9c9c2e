#include "density.h"

#include "../effect.h"

#include <elsewise/sdk/statistics.h>

static const double HALF_STRETCH = 0.25; /* of scores, on either side of a dose's own */
static const double LEAST_SPREAD = 0.3;  /* as a share of the mean one */

static double normal_share_below(double score) {
    return erfc(-score * M_SQRT1_2) / 2;
}

/* Newton's method, which from 0 never overshoots. */
static double normal_score(double share) {
    double score = 0, step;
    do {
        step = (normal_share_below(score) - share) * sqrt(2 * M_PI) * exp(score * score / 2);
        score -= step;
    } while (fabs(step) > 1e-4);
    return score;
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
        by_row[scale->rows[k]] = density->scores[k] = normal_score((k + 0.5) / count);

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
        density->errors[i] /= density->spreads[i];
    }
    ew_sort_numbers(density->errors, count);
    return EW_OK;
}

static double errors_below(const dose_density *density, double score, int64_t row) {
    return (double)count_below(density->errors, density->scale->count,
                               (score - density->centres[row]) / density->spreads[row]);
}

double relative_density(const dose_density *density, double dose, int64_t row) {
    const int64_t count = density->scale->count;
    const places held = places_of(density->scale, dose);
    const double first = density->scores[held.first < count ? held.first : count - 1];
    const double last = held.end > held.first ? density->scores[held.end - 1] : first;
    const double low = fmin(first, (first + last) / 2 - HALF_STRETCH);
    const double high = fmax(last, (first + last) / 2 + HALF_STRETCH);
    const double for_row = errors_below(density, high, row) - errors_below(density, low, row);
    const double for_anyone = count * (normal_share_below(high) - normal_share_below(low));
    return (for_row + 0.5) / (for_anyone + 0.5);
}
