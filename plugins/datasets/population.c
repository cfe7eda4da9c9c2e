#include "population.h"

#include <elsewise/sdk/builder.h>

#include <math.h>

/* A stream for each purpose, so that changing the covariates leaves the people as they were. */
enum { TRAITS, MEASUREMENT, NOISE_COLUMNS, ASSIGNMENT, OUTCOME, WHAT_IF, STREAMS };

static const double assignment_spread = 0.8;

ew_status ew_population_begin(const ew_host *host, ew_population *population,
                              const ew_replicate *replicate, ew_random *coefficients) {
    const ew_population_settings *settings = &population->settings;
    if (settings->measured > settings->confounders)
        return EW_REFUSE(host,
                         "measured is %ld, but there are only %ld confounders; lower measured or "
                         "raise confounders",
                         (long)settings->measured, (long)settings->confounders);
    const int64_t count = settings->flags * settings->confounders;
    double *assignment = EW_NEW(host, double, count);
    if (!assignment)
        return EW_FAILED;
    *coefficients = ew_random_from(ew_seed_part(replicate->study_seed, settings->world));
    for (int64_t i = 0; i < count; i++)
        assignment[i] = assignment_spread * ew_random_normal(coefficients);
    population->assignment = assignment;
    return EW_OK;
}

const int32_t *ew_population_asked(const ew_split *split, int64_t row, int64_t column) {
    static const int32_t none[EW_MOST_FLAGS] = {0}, treated[1] = {1};
    if (column == 0)
        return none;
    return split->what_if ? split->what_if + row * split->rows->schema->treatment_count : treated;
}

/* Standard normals made with the same `common` have the given correlation. */
static double correlated_normal(ew_random *random, double common, double correlation) {
    return sqrt(correlation) * common + sqrt(1 - correlation) * ew_random_normal(random);
}

static void draw_traits(const ew_population *population, ew_random *streams, double *confounders,
                        float *covariates) {
    const ew_population_settings *settings = &population->settings;
    const double common = ew_random_normal(&streams[TRAITS]);
    if (population->draw_traits)
        population->draw_traits(population->world, &streams[TRAITS], confounders);
    for (int64_t j = 0; j < settings->confounders; j++) {
        const double trait =
            population->draw_traits
                ? confounders[j]
                : correlated_normal(&streams[TRAITS], common, population->trait_correlation);
        const double error = ew_random_normal(&streams[MEASUREMENT]);
        confounders[j] = trait + population->sigma_z * ew_random_normal(&streams[TRAITS]);
        if (j < settings->measured)
            covariates[j] = (float)(trait + settings->sigma_x * error);
    }
}

static void draw_noise_columns(const ew_population *population, ew_random *random, float *columns) {
    const int64_t count = population->settings.noise_columns;
    const int64_t block = (count + population->noise_blocks - 1) / population->noise_blocks;
    double common = 0;
    for (int64_t j = 0; j < count; j++) {
        if (j % block == 0)
            common = ew_random_normal(random);
        columns[j] = (float)correlated_normal(random, common, population->noise_correlation);
    }
}

static void assign(const ew_population *population, ew_random *random, const double *confounders,
                   int32_t *flags) {
    const int64_t width = population->settings.confounders;
    for (int64_t k = 0; k < population->settings.flags; k++) {
        double score = EW_ASSIGNMENT_NOISE * ew_random_normal(random);
        for (int64_t j = 0; j < width; j++)
            score += population->assignment[k * width + j] * confounders[j];
        flags[k] = score + (population->thresholds ? population->thresholds[k] : 0) > 0;
    }
}

static double observe(const ew_population *population, ew_random *random, double mean) {
    if (population->outcome_kind == EW_OUTCOME_BINARY)
        return ew_random_uniform(random) < mean;
    return mean + population->sigma_y * ew_random_normal(random);
}

/* Adds a target for the probes, unless it has no columns, and gives its values to fill in. */
static float *add_hidden(const ew_host *host, ew_split *split, const ew_hidden **list,
                         const char *name, int64_t width) {
    ew_hidden *hidden = EW_NEW(host, ew_hidden, 1);
    float *values = EW_NEW(host, float, split->rows->count *width);
    if (!list || !hidden || !values)
        return NULL;
    *hidden = (ew_hidden){.size = sizeof *hidden, .name = name, .width = width, .values = values};
    split->hidden = list;
    if (width > 0)
        list[split->hidden_count++] = hidden;
    return values;
}

static ew_status draw_split(const ew_host *host, const ew_population *population,
                            const ew_schema *schema, int64_t count, uint64_t seed,
                            const ew_split **split) {
    const ew_population_settings *settings = &population->settings;
    ew_split_builder out;
    EW_TRY(ew_split_new(host, schema, count, 1, &out));
    const ew_hidden **list = EW_NEW(host, const ew_hidden *, 2);
    float *hidden = add_hidden(host, out.split, list, "confounders", settings->confounders);
    float *noise = add_hidden(host, out.split, list, "noise", settings->noise_columns);
    if (!hidden || !noise)
        return EW_FAILED;

    ew_random streams[STREAMS];
    for (int purpose = 0; purpose < STREAMS; purpose++)
        streams[purpose] = ew_random_from(ew_seed_part(seed, purpose));

    for (int64_t i = 0; i < count; i++) {
        double confounders[EW_MOST_CONFOUNDERS] = {0};
        float *covariates = out.covariates + i * schema->feature_count;
        int32_t *flags = out.treatments + i * settings->flags;
        draw_traits(population, streams, confounders, covariates);
        draw_noise_columns(population, &streams[NOISE_COLUMNS], covariates + settings->measured);
        assign(population, &streams[ASSIGNMENT], confounders, flags);
        out.outcomes[i] = observe(population, &streams[OUTCOME],
                                  population->response(population->world, confounders, flags));

        for (int64_t k = 0; out.what_if && k < settings->flags; k++)
            out.what_if[i * settings->flags + k] = (int32_t)ew_random_below(&streams[WHAT_IF], 2);
        for (int64_t column = 0; column < 2; column++)
            out.truth[2 * i + column] = population->response(
                population->world, confounders, ew_population_asked(out.split, i, column));
        for (int64_t j = 0; j < settings->confounders; j++)
            *hidden++ = (float)confounders[j];
        for (int64_t j = 0; j < settings->noise_columns; j++)
            *noise++ = covariates[settings->measured + j];
    }
    *split = out.split;
    return EW_OK;
}

ew_status ew_population_draw(const ew_host *host, const ew_population *population,
                             const ew_replicate *replicate, const ew_data **data) {
    const ew_population_settings *settings = &population->settings;
    const int bundle = settings->flags > 1;
    ew_schema *schema;
    ew_feature *features;
    EW_TRY(ew_schema_new(host, settings->measured + settings->noise_columns,
                         bundle ? EW_TREATMENT_BUNDLE : EW_TREATMENT_ARMS,
                         bundle ? settings->flags : 2, &schema, &features));
    schema->outcome_kind = population->outcome_kind;

    const ew_split *train, *test;
    const int64_t test_rows = settings->test_rows ? settings->test_rows : settings->rows;
    EW_TRY(draw_split(host, population, schema, settings->rows, ew_seed_part(replicate->seed, 0),
                      &train));
    EW_TRY(
        draw_split(host, population, schema, test_rows, ew_seed_part(replicate->seed, 1), &test));
    ew_data *drawn = ew_data_new(host, train, test);
    if (!drawn)
        return EW_FAILED;
    drawn->state = population->world;
    *data = drawn;
    return EW_OK;
}
