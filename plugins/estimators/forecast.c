#include "forecast.h"

#include <elsewise/sdk/forecast.h>
#include <elsewise/sdk/linear.h>
#include <elsewise/sdk/rows.h>
#include <elsewise/sdk/statistics.h>
#include <math.h>

enum { BLOCK_ROWS = 128 };

static ew_status explain(const ew_host *host, const void *context, const ew_rows *people,
                         double *means, double *noise) {
    const ew_judged *model = context;
    const int64_t cells = people->count * model->draws;
    double *room = EW_NEW(host, double, 2 * cells);
    if (!room)
        return EW_FAILED;
    const ew_draws draws = {.size = sizeof draws, .mean = room, .noise = room + cells};
    EW_TRY(model->ask(host, model, people, 1, people->treatments, &draws));
    for (int64_t row = 0; row < people->count; row++) {
        means[row] = ew_mean_of(draws.mean + row * model->draws, model->draws).mean;
        noise[row] = ew_mean_of(draws.noise + row * model->draws, model->draws).mean;
    }
    host->release(host, room);
    return EW_OK;
}

static ew_status forecast_block(const ew_host *host, void *context, int64_t block) {
    const forecasts *all = context;
    const int64_t first = block * BLOCK_ROWS;
    const ew_forecast job = {
        explain,           all->model,     all->plain + first, all->plain_sd + first,
        all->mean + first, all->sd + first};
    return ew_forecast_outcomes(
        host, &job,
        ew_rows_slice(&all->people, first, fmin(BLOCK_ROWS, all->people.count - first)));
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
    /* A regression on covariates and flags is no causal model, but is a fair forecast. */
    const ew_linear_shape shape = {EW_LINEAR_ADDITIVE,
                                   rows->schema->outcome_kind == EW_OUTCOME_BINARY, 1};
    EW_TRY(ew_linear_regress(host, shape, model->data->train->rows, &job->people, job->plain,
                             job->plain_sd));
    return host->parallel(host, (count - 1) / BLOCK_ROWS + 1, forecast_block, job);
}
