/* A dataset on the SDK's builder, with what rows and splits gained in ABI 2. The effect is 2. */
#include <elsewise/sdk/builder.h>
#include <elsewise/sdk/random.h>

enum { ROWS = 400 };

static ew_status load(const ew_host *host, const void *settings, const ew_replicate *replicate,
                      const ew_data **data) {
    (void)settings;
    ew_schema *schema;
    ew_feature *features;
    ew_split_builder train;
    EW_TRY(ew_schema_new(host, 1, EW_TREATMENT_ARMS, 2, &schema, &features));
    EW_TRY(ew_split_new(host, schema, ROWS, 1, &train));
    double *weights = EW_NEW(host, double, ROWS), *chances = EW_NEW(host, double, 2L * ROWS);
    int32_t *clusters = EW_NEW(host, int32_t, ROWS);
    if (!weights || !chances || !clusters)
        return EW_FAILED;
    ew_random random = ew_random_from(replicate->seed);
    for (int64_t i = 0; i < ROWS; i++) {
        const double x = train.covariates[i] = (float)ew_random_uniform(&random);
        chances[2 * i + 1] = 0.3 + 0.4 * x;
        chances[2 * i] = 1 - chances[2 * i + 1];
        train.treatments[i] = ew_random_uniform(&random) < chances[2 * i + 1];
        train.truth[2 * i] = 3 * x;
        train.truth[2 * i + 1] = 3 * x + 2;
        train.outcomes[i] =
            train.truth[2 * i + train.treatments[i]] + ew_random_normal(&random) / 5;
        weights[i] = i % 2 ? 0.5 : 1.5;
        clusters[i] = (int32_t)(i / 4);
    }
    train.rows->weights = weights;
    train.rows->clusters = clusters;
    train.split->propensity = chances;
    *data = ew_data_new(host, train.split, NULL);
    return *data ? EW_OK : EW_FAILED;
}

static const ew_dataset vtable = {.size = sizeof vtable, .load = load};

EW_PLUGIN(.kind = EW_KIND_DATASET, .name = "trial", .summary = "A trial in clusters",
          .vtable = &vtable)
