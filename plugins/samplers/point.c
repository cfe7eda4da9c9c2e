/* One fit and its best single estimate: the quickest answer, with no intervals. */
#include "pool.h"

static int64_t draw_count(const void *settings, uint32_t abilities) {
    (void)settings;
    (void)abilities;
    return 1;
}

static const ew_sampler sampler = {
    .size = sizeof sampler,
    .draw_count = draw_count,
    .fit = ew_single_fit,
    .predict = ew_pool_predict,
    .save = ew_pool_save,
    .load = ew_single_load,
    .abilities = EW_MODEL_WEIGHTS,
};

EW_PLUGIN(.kind = EW_KIND_SAMPLER, .name = "point",
          .summary = "One fit and its best estimate, with no intervals", .vtable = &sampler)
