#include "cli/check/stand_in.h"

#include <elsewise/sdk/random.h>
#include <elsewise/sdk/statistics.h>
#include <math.h>

void stand_in_answer(double level, const ew_query *query, const ew_draws *draws) {
    const ew_schema *schema = query->rows->schema;
    const int64_t width = ew_treatment_width(schema);
    for (int64_t cell = 0; cell < query->rows->count * query->asked; cell++) {
        ew_random random =
            ew_random_from(ew_seed_row(query->seed, query->rows, cell / query->asked));
        const double effect = ew_random_normal(&random), doubt = ew_random_uniform(&random);
        double dose = 0;
        for (int64_t k = 0; k < width; k++)
            dose += query->treatments[cell * width + k];
        for (int64_t i = cell * query->draws; i < (cell + 1) * query->draws; i++) {
            const double error = query->draws > 1 ? doubt * ew_random_normal(&random) : 0;
            const double mean = level + dose * (effect + error), chance = ew_expit(mean);
            const bool binary = schema->outcome_kind == EW_OUTCOME_BINARY;
            draws->mean[i] = binary ? chance : mean;
            draws->noise[i] = binary ? sqrt(chance * (1 - chance)) : 0.5 + doubt;
        }
    }
}

/* Both the rows and the seed move it, as they move a real model. */
static ew_status fit(const ew_host *host, const void *settings, const ew_rows *rows, uint64_t seed,
                     void **state) {
    (void)settings;
    double *level = *state = EW_NEW(host, double, 1);
    if (!level)
        return EW_FAILED;
    ew_random random = ew_random_from(seed);
    *level = 0.1 * ew_random_normal(&random);
    for (int64_t i = 0; i < rows->count; i++)
        *level += rows->outcomes[i] / rows->count;
    return EW_OK;
}

static ew_status predict(const ew_host *host, const void *state, const ew_query *query,
                         const ew_draws *draws) {
    (void)host;
    stand_in_answer(*(const double *)state, query, draws);
    return EW_OK;
}

static ew_status save(const ew_host *host, const void *state, const ew_archive *archive) {
    (void)host;
    return archive->write(archive, "level", EW_F64, 1, state);
}

static ew_status load(const ew_host *host, const void *settings, const ew_schema *schema,
                      const ew_archive *archive, void **state) {
    (void)settings, (void)schema;
    *state = EW_NEW(host, double, 1);
    return *state ? archive->read(archive, "level", EW_F64, 1, *state) : EW_FAILED;
}

#define STAND_IN(draws)                                                                            \
    {                                                                                              \
        .about = {.abi_version = EW_ABI_VERSION,                                                   \
                  .kind = EW_KIND_MODEL,                                                           \
                  .name = "the stand-in model"},                                                   \
        .model = {.size = sizeof(ew_model),                                                        \
                  .abilities = EVERY_SHAPE | (draws),                                              \
                  .fit = fit,                                                                      \
                  .predict = predict,                                                              \
                  .save = save,                                                                    \
                  .load = load},                                                                   \
    }

const ew_component *stand_in_model(bool with_draws) {
    enum {
        EVERY_SHAPE = EW_MODEL_TWO_ARMS | EW_MODEL_MANY_ARMS | EW_MODEL_BUNDLES |
                      EW_MODEL_NO_TREATMENT | EW_MODEL_CONTINUOUS_OUTCOME | EW_MODEL_BINARY_OUTCOME,
    };
    static const loaded_plugin plain = STAND_IN(0), drawing = STAND_IN(EW_MODEL_DRAWS);
    static const ew_component models[] = {{.plugin = &plain}, {.plugin = &drawing}};
    return &models[with_draws];
}
