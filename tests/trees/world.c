#include "world.h"

#include <elsewise/sdk/builder.h>
#include <elsewise/sdk/random.h>
#include <math.h>

const ew_rows *simulate(world design) {
    ew_schema *schema;
    ew_feature *features;
    ew_split_builder built;
    cr_assert_eq(ew_schema_new(test_host(), design.features,
                               design.bundle ? EW_TREATMENT_BUNDLE : EW_TREATMENT_ARMS,
                               design.treatments, &schema, &features),
                 EW_OK);
    schema->outcome_kind = design.binary ? EW_OUTCOME_BINARY : EW_OUTCOME_CONTINUOUS;
    cr_assert_eq(ew_split_new(test_host(), schema, design.rows, 0, &built), EW_OK);

    ew_random random = ew_random_from(design.seed);
    const int64_t width = ew_treatment_width(schema);
    for (int64_t i = 0; i < design.rows; i++) {
        float *x = built.covariates + i * design.features;
        int32_t *treatment = built.treatments + i * width;
        for (int64_t j = 0; j < design.features; j++)
            x[j] =
                (float)(j == 2 ? exp(1.5 * ew_random_normal(&random)) : ew_random_normal(&random));
        for (int64_t k = 0; k < width; k++)
            treatment[k] = (int32_t)ew_random_below(&random, design.bundle ? 2 : design.treatments);
        const double mean = design.mean(x, treatment);
        built.outcomes[i] = design.binary ? ew_random_uniform(&random) < mean
                                          : mean + design.noise * ew_random_normal(&random);
    }
    return built.split->rows;
}

ew_status try_predict(const ew_fit *fit, const ew_rows *rows, int64_t count, ew_draws *draws) {
    const ew_host *host = test_host();
    const ew_query query = {.size = sizeof query,
                            .rows = rows,
                            .asked = 1,
                            .treatments = rows->treatments,
                            .draws = count};
    *draws = (ew_draws){.size = sizeof *draws,
                        .mean = EW_NEW(host, double, rows->count *count),
                        .noise = EW_NEW(host, double, rows->count *count)};
    return ew_models(host)->predict(host, fit, &query, draws);
}

double error_of(const ew_fit *fit, world design) {
    design.rows = 1000;
    design.seed += 1000;
    const ew_rows *rows = simulate(design);
    ew_draws draws;
    cr_assert_eq(try_predict(fit, rows, 1, &draws), EW_OK, "%s", last_error());
    double squares = 0;
    for (int64_t i = 0; i < rows->count; i++) {
        const double truth = design.mean(rows->covariates + i * design.features,
                                         rows->treatments + i * ew_treatment_width(rows->schema));
        squares += pow(draws.mean[i] - truth, 2);
    }
    return sqrt(squares / rows->count);
}
