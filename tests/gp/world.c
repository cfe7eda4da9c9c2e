#include "world.h"

#include <elsewise/sdk/builder.h>

#include <elsewise/sdk/random.h>
#include <math.h>

static double expected(world spec, const float *x, int32_t arm) {
    const double value = spec.truth(x, arm);
    return spec.noise > 0 ? value : 1 / (1 + exp(-value));
}

const ew_rows *sample(world spec) {
    ew_schema *schema;
    ew_feature *features;
    ew_split_builder made;
    cr_assert_eq(
        ew_schema_new(test_host(), spec.columns, EW_TREATMENT_ARMS, spec.arms, &schema, &features),
        EW_OK);
    schema->outcome_kind = spec.noise > 0 ? EW_OUTCOME_CONTINUOUS : EW_OUTCOME_BINARY;
    cr_assert_eq(ew_split_new(test_host(), schema, spec.rows, 0, &made), EW_OK);
    ew_random random = ew_random_from(spec.seed);
    for (int64_t row = 0; row < spec.rows; row++) {
        float *x = made.covariates + row * spec.columns;
        for (int64_t column = 0; column < spec.columns; column++)
            x[column] = (float)ew_random_normal(&random);
        const double leaning = (spec.columns ? x[0] : 0) + 1.7 * ew_random_normal(&random);
        made.treatments[row] = (int32_t)(spec.arms / (1 + exp(-leaning)));
        const double mean = expected(spec, x, made.treatments[row]);
        made.outcomes[row] = spec.noise > 0 ? mean + spec.noise * ew_random_normal(&random)
                                            : ew_random_uniform(&random) < mean;
    }
    return made.split->rows;
}

scores score(const ew_fit *fit, world spec) {
    enum { ROWS = 300, DRAWS = 100 };
    spec.rows = ROWS;
    spec.seed += 1000;
    const ew_rows *rows = sample(spec);
    const double *draws = predict_arms(fit, rows, DRAWS);
    const int32_t last = (int32_t)spec.arms - 1;
    scores sums = {0};
    double average = 0;
    for (int64_t row = 0; row < ROWS; row++) {
        const float *x = rows->covariates + row * spec.columns;
        const double *control = draws + row * spec.arms * DRAWS;
        double mean = 0, square = 0;
        for (int64_t draw = 0; draw < DRAWS; draw++) {
            const double value = control[(int64_t)last * DRAWS + draw] - (last ? control[draw] : 0);
            mean += value / DRAWS;
            square += value * value / DRAWS;
        }
        const double miss = mean - expected(spec, x, last) + (last ? expected(spec, x, 0) : 0);
        const double deviation = sqrt(fmax(square - mean * mean, 0));
        average += mean / ROWS;
        sums.error += miss * miss / ROWS;
        sums.spread += mean * mean / ROWS;
        sums.width += deviation / ROWS;
        sums.coverage += (fabs(miss) <= 1.645 * deviation) / (double)ROWS;
    }
    return (scores){sqrt(sums.error), sqrt(fmax(sums.spread - average * average, 0)), sums.width,
                    sums.coverage};
}

double constant_effect(const float *x, int32_t arm) {
    return 2.0 * (x[0] > 0.3) + sin(2.0 * x[1]) + 2.0 * arm;
}
