/* Refits on resamples of the training rows (Efron 1979). Each refit gives its best estimate as one
 * draw, so the spread is the estimator's own, whatever the model believes. */
#include "pool.h"
#include "resample.h"

typedef struct {
    int64_t members;
} settings;

static const ew_option options[] = {
    {"members", EW_INTEGER(settings, members), .fallback = "40", .low = 2, .high = 10000,
     .help = "Refits, and so draws; a 95% interval needs at least 39"},
};

static int64_t draw_count(const void *chosen, uint32_t abilities) {
    (void)abilities;
    return ((const settings *)chosen)->members;
}

static ew_status fit(const ew_host *host, const void *chosen, const ew_component *model,
                     const ew_rows *rows, uint64_t seed, void **state) {
    return ew_pool_fit(host, model, draw_count(chosen, 0), resample_clusters, rows, seed, state);
}

static ew_status load(const ew_host *host, const void *chosen, const ew_component *model,
                      const ew_schema *schema, const ew_archive *archive, void **state) {
    return ew_pool_load(host, model, draw_count(chosen, 0), schema, archive, state);
}

static const ew_sampler sampler = {
    .size = sizeof sampler,
    .draw_count = draw_count,
    .fit = fit,
    .predict = ew_pool_predict,
    .save = ew_pool_save,
    .load = load,
    .abilities = EW_MODEL_WEIGHTS | EW_MODEL_CLUSTERS,
};

EW_PLUGIN(.kind = EW_KIND_SAMPLER, .name = "bootstrap",
          .summary = "Refits on resamples of the rows, one draw each", .vtable = &sampler,
          EW_OPTIONS(settings, options))
