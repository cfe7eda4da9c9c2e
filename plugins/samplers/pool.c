#include "pool.h"

#include <elsewise/sdk/memory.h>
#include <elsewise/sdk/random.h>
#include <elsewise/sdk/rows.h>
#include <string.h>

typedef struct {
    int64_t count;
    ew_fit **fits;
} pool;

typedef struct {
    pool *members;
    const ew_component *model;
    ew_resampler *resample;
    const ew_rows *rows;
    uint64_t seed;
} fitting;

static pool *new_pool(const ew_host *host, int64_t count) {
    pool *members = EW_NEW(host, pool, 1);
    if (!members)
        return NULL;
    *members = (pool){.count = count, .fits = EW_NEW(host, ew_fit *, count)};
    return members->fits ? members : NULL;
}

static uint64_t member_seed(uint64_t seed, int64_t member) {
    /* Models take the low parts of their seed for themselves. */
    return member == 0 ? seed : ew_seed_part(seed, UINT64_MAX - (uint64_t)member);
}

static ew_status fit_member(const ew_host *host, void *context, int64_t member) {
    const fitting *job = context;
    const uint64_t seed = member_seed(job->seed, member);
    ew_fit **fit = &job->members->fits[member];
    if (!job->resample)
        return ew_models(host)->fit(host, job->model, job->rows, seed, fit);

    ew_rows resampled;
    EW_TRY(job->resample(host, job->rows, ew_seed_part(seed, UINT64_MAX), &resampled));
    EW_TRY(ew_models(host)->fit(host, job->model, &resampled, seed, fit));
    ew_rows_release(host, &resampled);
    return EW_OK;
}

ew_status ew_pool_fit(const ew_host *host, const ew_component *model, int64_t count,
                      ew_resampler *resample, const ew_rows *rows, uint64_t seed, void **state) {
    fitting job = {new_pool(host, count), model, resample, rows, seed};
    *state = job.members;
    return job.members ? host->parallel(host, count, fit_member, &job) : EW_FAILED;
}

ew_status ew_pool_predict(const ew_host *host, const void *state, const ew_query *query,
                          const ew_draws *draws) {
    const pool *members = state;
    if (members->count == 1)
        return ew_models(host)->predict(host, members->fits[0], query, draws);

    ew_query share = *query;
    share.draws = query->draws / members->count;
    const int64_t cells = query->rows->count * query->asked;
    const ew_draws part = {.size = sizeof part,
                           .mean = EW_NEW(host, double, (cells * share.draws)),
                           .noise = EW_NEW(host, double, (cells * share.draws))};
    if (!part.mean || !part.noise)
        return EW_FAILED;
    for (int64_t m = 0; m < members->count; m++) {
        share.seed = member_seed(query->seed, m);
        memset(part.noise, 0, cells * share.draws * sizeof(double));
        EW_TRY(ew_models(host)->predict(host, members->fits[m], &share, &part));
        for (int64_t cell = 0; cell < cells; cell++) {
            const int64_t to = cell * query->draws + m * share.draws, from = cell * share.draws;
            memcpy(draws->mean + to, part.mean + from, share.draws * sizeof(double));
            memcpy(draws->noise + to, part.noise + from, share.draws * sizeof(double));
        }
    }
    return EW_OK;
}

ew_status ew_pool_save(const ew_host *host, const void *state, const ew_archive *archive) {
    const pool *members = state;
    for (long m = 0; m < members->count; m++)
        EW_TRY(ew_models(host)->save(host, members->fits[m], archive, ew_name("fit%ld", m).text));
    return EW_OK;
}

ew_status ew_pool_load(const ew_host *host, const ew_component *model, int64_t count,
                       const ew_schema *schema, const ew_archive *archive, void **state) {
    pool *members = *state = new_pool(host, count);
    if (!members)
        return EW_FAILED;
    for (long m = 0; m < count; m++)
        EW_TRY(ew_models(host)->load(host, model, schema, archive, ew_name("fit%ld", m).text,
                                     &members->fits[m]));
    return EW_OK;
}

ew_status ew_single_fit(const ew_host *host, const void *settings, const ew_component *model,
                        const ew_rows *rows, uint64_t seed, void **state) {
    (void)settings;
    return ew_pool_fit(host, model, 1, NULL, rows, seed, state);
}

ew_status ew_single_load(const ew_host *host, const void *settings, const ew_component *model,
                         const ew_schema *schema, const ew_archive *archive, void **state) {
    (void)settings;
    return ew_pool_load(host, model, 1, schema, archive, state);
}
