/* A model to copy: kernel regression, which averages the outcomes of similar people in the same
 * arm. The draws spread where such people are few. pipeline.yaml says how to build and run it. */
#include <elsewise/sdk/random.h>
#include <elsewise/sdk/scaling.h>
#include <math.h>

typedef struct {
    double bandwidth;
} settings;

static const ew_option options[] = {{"bandwidth", EW_REAL(settings, bandwidth), .fallback = "0.4",
                                     .low = 0.01, .high = 100, .help = "In standard deviations"}};

typedef struct {
    const settings *chosen;
    ew_scaling *scaling;
    int64_t size;
    float table[]; /* for each training row: its arm, its outcome, its covariates */
} smoother;

static ew_status fit(const ew_host *host, const void *chosen, const ew_rows *rows, uint64_t seed,
                     void **state) {
    (void)seed;
    const int64_t features = rows->schema->feature_count, size = rows->count * (2 + features);
    smoother *model = *state = host->allocate(host, 1, sizeof *model + size * sizeof(float));
    EW_TRY(model ? ew_scaling_fit(host, rows, &model->scaling) : EW_FAILED);
    *model = (smoother){chosen, model->scaling, size};
    for (int64_t i = 0; i < rows->count; i++) {
        float *row = model->table + i * (2 + features);
        row[0] = rows->treatments[i];
        row[1] = ew_scale_outcome(model->scaling, rows->outcomes[i]);
        ew_scale_covariates(model->scaling, rows->covariates + i * features, 1, row + 2);
    }
    return EW_OK;
}

static ew_status predict(const ew_host *host, const void *state, const ew_query *query,
                         const ew_draws *draws) {
    const smoother *model = state;
    const int64_t features = query->rows->schema->feature_count;
    const int binary = query->rows->schema->outcome_kind == EW_OUTCOME_BINARY;
    const float *end = model->table + model->size;
    float *people = EW_NEW(host, float, (query->rows->count * features));
    if (!people)
        return EW_FAILED;
    ew_scale_covariates(model->scaling, query->rows->covariates, query->rows->count, people);
    for (int64_t cell = 0; cell < query->rows->count * query->asked; cell++) {
        const float *person = people + cell / query->asked * features;
        double weight = 1, sum = binary ? 0.5 : 0, squares = binary ? 0.5 : 1; /* a prior row */
        for (const float *row = model->table; row < end; row += 2 + features) {
            double distance = row[0] == query->treatments[cell] ? 0 : INFINITY;
            for (int64_t j = 0; j < features && distance < INFINITY; j++)
                distance += (row[2 + j] - person[j]) * (row[2 + j] - person[j]) / features;
            const double closeness = exp(-distance / (2 * pow(model->chosen->bandwidth, 2)));
            weight += closeness, sum += closeness * row[1], squares += closeness * row[1] * row[1];
        }
        const double mean = sum / weight, noise = sqrt(squares / weight - mean * mean);
        ew_random random = ew_random_from(ew_seed_part(query->seed, query->treatments[cell]));
        for (int64_t i = cell * query->draws; i < (cell + 1) * query->draws; i++) {
            const double error = query->draws > 1 ? ew_random_normal(&random) : 0;
            const double draw = mean + error * noise / sqrt(weight);
            draws->mean[i] = binary ? fmin(fmax(draw, 0), 1) : draw;
            draws->noise[i] = noise;
        }
    }
    ew_unscale_draws(model->scaling, query, draws);
    return EW_OK;
}

static ew_status save(const ew_host *host, const void *state, const ew_archive *archive) {
    (void)host;
    const smoother *model = state;
    EW_TRY(ew_scaling_save(model->scaling, archive));
    return archive->write(archive, "table", EW_F32, model->size, model->table);
}

static ew_status load(const ew_host *host, const void *chosen, const ew_schema *schema,
                      const ew_archive *archive, void **state) {
    const int64_t width = 2 + schema->feature_count;
    const int64_t size = archive->count(archive, "table") / width * width; /* whole rows only */
    smoother *model = *state = host->allocate(host, 1, sizeof *model + size * sizeof(float));
    EW_TRY(model ? ew_scaling_load(host, schema, archive, &model->scaling) : EW_FAILED);
    *model = (smoother){chosen, model->scaling, size};
    return archive->read(archive, "table", EW_F32, size, model->table);
}

static const ew_model vtable = {
    .size = sizeof vtable,
    .abilities = EW_MODEL_TWO_ARMS | EW_MODEL_MANY_ARMS | EW_MODEL_CONTINUOUS_OUTCOME |
                 EW_MODEL_BINARY_OUTCOME | EW_MODEL_DRAWS,
    .fit = fit,
    .predict = predict,
    .save = save,
    .load = load,
};

EW_PLUGIN(.kind = EW_KIND_MODEL, .name = "kernel", .summary = "Averages similar people's outcomes",
          .vtable = &vtable, EW_OPTIONS(settings, options))
