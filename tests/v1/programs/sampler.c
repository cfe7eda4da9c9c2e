/* A sampler to copy: it refits the model on random halves of the rows, and each refit's best
 * estimate is one draw. An average over half of the rows varies about the whole's as much as the
 * whole's does about the truth. pipeline.yaml says how to build and run it. */
#include <elsewise/sampler.h>
#include <elsewise/sdk/random.h>
#include <elsewise/sdk/rows.h>

typedef struct {
    int64_t halves;
} settings;

static const ew_option options[] = {
    {"halves", EW_INTEGER(settings, halves), .fallback = "40", .low = 2, .high = 1000,
     .help = "Refits, and so draws"},
};

typedef struct {
    int64_t count;
    ew_fit *fits[];
} refits;

static int64_t draw_count(const void *chosen, uint32_t model_abilities) {
    (void)model_abilities;
    return ((const settings *)chosen)->halves;
}

static refits *refits_new(const ew_host *host, const settings *chosen) {
    refits *all = host->allocate(host, 1, sizeof *all + chosen->halves * sizeof *all->fits);
    if (all)
        all->count = chosen->halves;
    return all;
}

static ew_status fit(const ew_host *host, const void *chosen, const ew_component *model,
                     const ew_rows *rows, uint64_t seed, void **state) {
    refits *all = *state = refits_new(host, chosen);
    int64_t *order = EW_NEW(host, int64_t, rows->count);
    if (!all || !order)
        return EW_FAILED;
    for (int64_t k = 0; k < all->count; k++) {
        ew_rows half;
        EW_TRY(ew_rows_stratify(host, rows, ew_seed_part(seed, 2 * k), order));
        EW_TRY(ew_rows_select(host, rows, order, (rows->count + 1) / 2, &half));
        EW_TRY(
            ew_models(host)->fit(host, model, &half, ew_seed_part(seed, 2 * k + 1), &all->fits[k]));
        ew_rows_release(host, &half);
        EW_TRY(host->progress(host, (k + 1.0) / all->count));
    }
    return EW_OK;
}

static ew_status predict(const ew_host *host, const void *state, const ew_query *query,
                         const ew_draws *draws) {
    const refits *all = state;
    const int64_t cells = query->rows->count * query->asked;
    const ew_draws one = {.size = sizeof one,
                          .mean = EW_NEW(host, double, cells),
                          .noise = EW_NEW(host, double, cells)};
    if (!one.mean || !one.noise)
        return EW_FAILED;
    ew_query best_estimate = *query;
    best_estimate.draws = 1;
    for (int64_t k = 0; k < all->count; k++) {
        EW_TRY(ew_models(host)->predict(host, all->fits[k], &best_estimate, &one));
        for (int64_t cell = 0; cell < cells; cell++) {
            draws->mean[cell * query->draws + k] = one.mean[cell];
            draws->noise[cell * query->draws + k] = one.noise[cell];
        }
    }
    return EW_OK;
}

static ew_status save(const ew_host *host, const void *state, const ew_archive *archive) {
    const refits *all = state;
    for (long k = 0; k < all->count; k++) {
        char name[32];
        snprintf(name, sizeof name, "half%ld", k);
        EW_TRY(ew_models(host)->save(host, all->fits[k], archive, name));
    }
    return EW_OK;
}

static ew_status load(const ew_host *host, const void *chosen, const ew_component *model,
                      const ew_schema *schema, const ew_archive *archive, void **state) {
    refits *all = *state = refits_new(host, chosen);
    if (!all)
        return EW_FAILED;
    for (long k = 0; k < all->count; k++) {
        char name[32];
        snprintf(name, sizeof name, "half%ld", k);
        EW_TRY(ew_models(host)->load(host, model, schema, archive, name, &all->fits[k]));
    }
    return EW_OK;
}

static const ew_sampler vtable = {
    .size = sizeof vtable,
    .draw_count = draw_count,
    .fit = fit,
    .predict = predict,
    .save = save,
    .load = load,
};

EW_PLUGIN(.kind = EW_KIND_SAMPLER, .name = "halves",
          .summary = "Refits on random halves of the rows, one draw each", .vtable = &vtable,
          EW_OPTIONS(settings, options))
