/* Each of 40 customers sees each of 40 shows. Both sway the treatment and, apart from that, the
 * outcome. The effect is 1. */
#include <elsewise/sdk/builder.h>
#include <elsewise/sdk/random.h>

enum { SIDE = 40, ROWS = SIDE * SIDE };

static ew_status load(const ew_host *host, const void *settings, const ew_replicate *replicate,
                      const ew_data **data) {
    (void)settings;
    ew_schema *schema;
    ew_feature *features;
    ew_split_builder train;
    EW_TRY(ew_schema_new(host, 1, EW_TREATMENT_ARMS, 2, &schema, &features));
    EW_TRY(ew_split_new(host, schema, ROWS, 0, &train));
    int32_t *clusters = EW_NEW(host, int32_t, 2L * ROWS);
    if (!clusters)
        return EW_FAILED;
    ew_random random = ew_random_from(replicate->seed);
    double on_treatment[2 * SIDE], on_outcome[2 * SIDE];
    for (int k = 0; k < 2 * SIDE; k++) {
        on_treatment[k] = ew_random_normal(&random);
        on_outcome[k] = ew_random_normal(&random);
    }
    for (int64_t i = 0; i < ROWS; i++) {
        const int32_t customer = clusters[2 * i] = (int32_t)(i / SIDE);
        const int32_t show = clusters[2 * i + 1] = (int32_t)(i % SIDE);
        train.covariates[i] = (float)ew_random_normal(&random);
        train.treatments[i] =
            on_treatment[customer] + on_treatment[SIDE + show] + ew_random_normal(&random) > 0;
        train.outcomes[i] = train.treatments[i] + (double)train.covariates[i] +
                            on_outcome[customer] + on_outcome[SIDE + show] +
                            ew_random_normal(&random);
    }
    train.rows->crossed_clusters = clusters;
    *data = ew_data_new(host, train.split, NULL);
    return *data ? EW_OK : EW_FAILED;
}

static const ew_dataset vtable = {.size = sizeof vtable, .load = load};

EW_PLUGIN(.kind = EW_KIND_DATASET, .name = "crossed", .summary = "Customers crossed with shows",
          .vtable = &vtable)
