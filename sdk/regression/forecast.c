/* Shown an outcome, a model of hidden confounders explains it; shown nothing, it ignores what the
 * bundle says about the person. Neither is a forecast. So it is shown made-up outcomes y, and gives
 * its expected outcome m(y) for each. Those fix the forecast's density p, by Tweedie's formula
 *
 *     d log p(y) / dy = (m(y) - y) / noise^2
 *
 * or, for a binary outcome, its chance: p(1) = m(0) / (1 - m(1) + m(0)). */
#include <elsewise/sdk/forecast.h>

#include <math.h>

/* The made-up outcomes stand about the rough forecast, one of its standard deviations apart. The
 * density is summed over finer steps and a wider span. */
enum { SHOWN = 6, STEPS = 240, SPAN = 12 };

/* With less of the variance left to noise, m(y) - y is lost in the model's own error. */
static const double least_noise_share = 0.03;

static double made_up(const ew_forecast *job, int64_t row, double place) {
    return job->plain[row] + (place - (SHOWN - 1) / 2.0) * job->plain_sd[row];
}

/* Straight lines join the slopes of the log density, which is exact for a normal one. Beyond the
 * ends they follow the trend of them all: the last two can rise towards a faint second mode. */
static double slope_at(const double *slopes, double place) {
    const double inside = fmin(fmax(place, 0), SHOWN - 1);
    const double trend = (slopes[SHOWN - 1] - slopes[0]) / (SHOWN - 1);
    const int left = (int)fmin(inside, SHOWN - 2);
    return slopes[left] + (inside - left) * (slopes[left + 1] - slopes[left]) +
           (place - inside) * trend;
}

static void sum_density(const ew_forecast *job, int64_t row, const double *slopes, double noise) {
    const double step = (double)SPAN / STEPS, start = (SHOWN - 1 - SPAN) / 2.0;
    double logs[STEPS + 1] = {0}, most = 0;
    for (int i = 0; i < STEPS; i++) {
        const double slope = slope_at(slopes, start + (i + 0.5) * step);
        logs[i + 1] = logs[i] + slope * step * job->plain_sd[row];
        most = fmax(most, logs[i + 1]);
    }
    double total = 0, sum = 0, squares = 0;
    for (int i = 0; i <= STEPS; i++) {
        const double density = exp(logs[i] - most), place = start + i * step;
        total += density;
        sum += density * place;
        squares += density * place * place;
    }
    /* A forecast that is narrower than a step is still no surer than its noise. */
    const double spread = sqrt(fmax(squares / total - pow(sum / total, 2), 0));
    const double sd = fmax(spread * job->plain_sd[row], noise);
    job->mean[row] = made_up(job, row, sum / total);
    job->sd[row] = isfinite(total) && noise * noise > least_noise_share * sd * sd ? sd : NAN;
}

/* The outcome that the model would give back unchanged, on the line through two of its answers.
 * That is the forecast if the density is normal, or the outcome binary. */
static double fixed_point(const ew_forecast *job, int64_t row, double low, double high,
                          double after_low, double after_high) {
    const double pull = (after_high - after_low) / (high - low);
    return pull < 0.99 ? low + (after_low - low) / (1 - pull) : job->plain[row];
}

static void find_chance(const ew_forecast *job, int64_t row, double after_0, double after_1) {
    const double noise_share = 1 - after_1 + after_0;
    const double chance = job->mean[row] = fixed_point(job, row, 0, 1, after_0, after_1);
    job->sd[row] = noise_share > least_noise_share ? sqrt(fmax(chance * (1 - chance), 1e-3)) : NAN;
}

ew_status ew_forecast_outcomes(const ew_host *host, const ew_forecast *job, ew_rows people) {
    const int binary = people.schema->outcome_kind == EW_OUTCOME_BINARY;
    double shown[SHOWN][EW_FORECAST_ROWS], explained[SHOWN][EW_FORECAST_ROWS];
    double noise[SHOWN][EW_FORECAST_ROWS];
    for (int k = 0; k < (binary ? 2 : SHOWN); k++) {
        for (int64_t i = 0; i < people.count; i++)
            shown[k][i] = binary ? k : made_up(job, i, k);
        people.outcomes = shown[k];
        EW_TRY(job->explain(host, job->context, &people, explained[k], noise[k]));
    }
    for (int64_t i = 0; i < people.count; i++) {
        if (binary) {
            find_chance(job, i, explained[0][i], explained[1][i]);
            continue;
        }
        double slopes[SHOWN];
        for (int k = 0; k < SHOWN; k++)
            slopes[k] = (explained[k][i] - shown[k][i]) / (noise[k][i] * noise[k][i]);
        sum_density(job, i, slopes, noise[SHOWN / 2][i]);
        const int above = SHOWN / 2, below = above - 1;
        if (isnan(job->sd[i]))
            job->mean[i] = fixed_point(job, i, shown[below][i], shown[above][i],
                                       explained[below][i], explained[above][i]);
    }
    return EW_OK;
}
