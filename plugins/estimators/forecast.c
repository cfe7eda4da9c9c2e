/* Shown an outcome, such a model explains it; shown nothing, it ignores what the bundle says about
 * the person. Neither is a forecast. So it is shown made-up outcomes y, and gives its expected
 * outcome m(y) for each. Those fix the forecast's whole density p, by Tweedie's formula
 *
 *     d log p(y) / dy = (m(y) - y) / noise^2
 *
 * or, for a binary outcome, its chance: p(1) = m(0) / (1 - m(1) + m(0)). */
#include "forecast.h"

#include <elsewise/sdk/linear.h>
#include <elsewise/sdk/rows.h>
#include <elsewise/sdk/statistics.h>
#include <math.h>

/* The made-up outcomes stand about the regression's forecast, one of its standard deviations apart.
 * The density is summed over finer steps and a wider span. */
enum { BLOCK_ROWS = 128, SHOWN = 6, STEPS = 240, SPAN = 12 };

/* With less of the variance left to noise, m(y) - y is lost in the model's own error. */
static const double least_noise_share = 0.03;

/* The expected outcome under each person's own bundle, had they shown `outcomes`. */
static ew_status explain(const ew_host *host, const ew_judged *model, ew_rows people,
                         const double *outcomes, double *means, double *noise) {
    const int64_t cells = people.count * model->draws;
    double *room = EW_NEW(host, double, 2 * cells);
    if (!room)
        return EW_FAILED;
    const ew_draws draws = {.size = sizeof draws, .mean = room, .noise = room + cells};
    people.outcomes = outcomes;
    EW_TRY(model->ask(host, model, &people, 1, people.treatments, &draws));
    for (int64_t row = 0; row < people.count; row++) {
        means[row] = ew_mean_of(draws.mean + row * model->draws, model->draws).mean;
        noise[row] = ew_mean_of(draws.noise + row * model->draws, model->draws).mean;
    }
    host->release(host, room);
    return EW_OK;
}

static double made_up(const forecasts *job, int64_t row, double place) {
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

static void sum_density(const forecasts *job, int64_t row, const double *slopes, double noise) {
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

static void find_chance(const forecasts *job, int64_t row, double after_0, double after_1) {
    const double noise_share = 1 - after_1 + after_0, chance = after_0 / noise_share;
    job->mean[row] = chance;
    job->sd[row] = noise_share > least_noise_share ? sqrt(fmax(chance * (1 - chance), 1e-3)) : NAN;
}

static ew_status forecast_block(const ew_host *host, void *context, int64_t block) {
    const forecasts *job = context;
    const int64_t first = block * BLOCK_ROWS;
    const ew_rows people =
        ew_rows_slice(&job->people, first, fmin(BLOCK_ROWS, job->people.count - first));
    const int binary = people.schema->outcome_kind == EW_OUTCOME_BINARY;
    double shown[SHOWN][BLOCK_ROWS], explained[SHOWN][BLOCK_ROWS], noise[SHOWN][BLOCK_ROWS];
    for (int k = 0; k < (binary ? 2 : SHOWN); k++) {
        for (int64_t i = 0; i < people.count; i++)
            shown[k][i] = binary ? k : made_up(job, first + i, k);
        EW_TRY(explain(host, job->model, people, shown[k], explained[k], noise[k]));
    }
    for (int64_t i = 0; i < people.count; i++) {
        if (binary) {
            find_chance(job, first + i, explained[0][i], explained[1][i]);
            continue;
        }
        double slopes[SHOWN];
        for (int k = 0; k < SHOWN; k++)
            slopes[k] = (explained[k][i] - shown[k][i]) / (noise[k][i] * noise[k][i]);
        sum_density(job, first + i, slopes, noise[SHOWN / 2][i]);
    }
    return EW_OK;
}

/* A regression on covariates and flags is no causal model, but is a fair forecast. */
static ew_status regress(const ew_host *host, const forecasts *job) {
    const ew_linear_shape shape = {EW_LINEAR_ADDITIVE,
                                   job->people.schema->outcome_kind == EW_OUTCOME_BINARY, 1};
    const ew_rows bare = ew_rows_covariates(&job->people);
    const ew_query query = {sizeof query, .rows = &bare, .asked = 1,
                            .treatments = job->people.treatments, .draws = 1};
    void *state;
    EW_TRY(ew_linear_fit(host, shape, job->model->data->train->rows, &state));
    return ew_linear_predict(host, state, &query,
                             &(ew_draws){sizeof(ew_draws), 0, job->plain, job->plain_sd});
}

ew_status forecast(const ew_host *host, const ew_judged *model, const ew_rows *rows, int64_t most,
                   forecasts *job) {
    const int64_t count = rows->count < most ? rows->count : most;
    int64_t *spaced = EW_NEW(host, int64_t, count);
    double *room = EW_NEW(host, double, 4 * count);
    if (!spaced || !room)
        return EW_FAILED;
    for (int64_t i = 0; i < count; i++)
        spaced[i] = spaced_row(rows, count, i);
    *job = (forecasts){model, .mean = room, .sd = room + count, .plain = room + 2 * count,
                       .plain_sd = room + 3 * count};
    EW_TRY(ew_rows_select(host, rows, spaced, count, &job->people));
    EW_TRY(regress(host, job));
    return host->parallel(host, (count - 1) / BLOCK_ROWS + 1, forecast_block, job);
}
