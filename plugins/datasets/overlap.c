/* One covariate and three regions, to see what a model makes of each, after figure 4 of Jesson,
 * Mindermann, Shalit and Gal (2020).
 *
 *     -5 .. -3    -3 .. -1    -1 .. 1      1 .. 3     3 .. 5
 *      nobody     controls   both arms    treated     nobody
 *
 * The test rows are evenly spaced from -5 to 5, in order. The outcome is binary, with log odds
 * `steepness` sin(x) for a control and `steepness` cos(x) under treatment. */
#include "groups.h"

#include <elsewise/sdk/random.h>
#include <math.h>

typedef struct {
    int64_t rows, test_rows;
    double steepness;
} overlap_settings;

static const ew_option options[] = {
    {"rows", EW_INTEGER(overlap_settings, rows), .fallback = "2000", .low = 10, .high = 1e7,
     .help = "Training rows"},
    {"test_rows", EW_INTEGER(overlap_settings, test_rows), .fallback = "200", .low = 1, .high = 1e7,
     .help = "Evenly spaced test rows"},
    {"steepness", EW_REAL(overlap_settings, steepness), .fallback = "10", .high = 100,
     .help = "The greatest log odds; the higher, the less noisy the outcome"},
};

enum { BOTH_ARMS, ONE_ARM, UNSEEN };
static const char *const group_names[] = {"both_arms", "one_arm", "unseen"};
static const double overlap_edge = 1, training_edge = 3, test_edge = 5;

static int32_t region(double x) {
    return fabs(x) < overlap_edge ? BOTH_ARMS : fabs(x) < training_edge ? ONE_ARM : UNSEEN;
}

static double expected_outcome(const overlap_settings *settings, double x, int32_t arm) {
    return 1 / (1 + exp(-settings->steepness * (arm ? cos(x) : sin(x))));
}

static ew_status make_split(const ew_host *host, const overlap_settings *settings,
                            const ew_schema *schema, int is_test, ew_random *random,
                            const ew_split **split) {
    const int64_t count = is_test ? settings->test_rows : settings->rows;
    ew_split_builder builder;
    EW_TRY(ew_split_new(host, schema, count, 1, &builder));
    int32_t *groups = EW_NEW(host, int32_t, count);
    if (!groups)
        return EW_FAILED;
    for (int64_t row = 0; row < count; row++) {
        const double place = is_test ? (row + 0.5) / count : ew_random_uniform(random);
        const float x = (float)((2 * place - 1) * (is_test ? test_edge : training_edge));
        const int32_t arm = region(x) == BOTH_ARMS ? ew_random_uniform(random) < 0.5 : x > 0;
        groups[row] = region(x);
        builder.covariates[row] = x;
        builder.treatments[row] = arm;
        builder.outcomes[row] = ew_random_uniform(random) < expected_outcome(settings, x, arm);
        builder.truth[2 * row] = expected_outcome(settings, x, 0);
        builder.truth[2 * row + 1] = expected_outcome(settings, x, 1);
    }
    builder.split->groups = groups;
    *split = builder.split;
    return EW_OK;
}

static ew_status load(const ew_host *host, const void *settings, const ew_replicate *replicate,
                      const ew_data **data) {
    ew_schema *schema;
    ew_feature *features;
    EW_TRY(ew_schema_new(host, 1, EW_TREATMENT_ARMS, 2, &schema, &features));
    schema->outcome_kind = EW_OUTCOME_BINARY;

    ew_random random = ew_random_from(replicate->seed);
    const ew_split *train, *test;
    EW_TRY(make_split(host, settings, schema, 0, &random, &train));
    EW_TRY(make_split(host, settings, schema, 1, &random, &test));
    *data = grouped_data(host, train, test, group_names, EW_COUNT(group_names));
    return *data ? EW_OK : EW_FAILED;
}

static const ew_dataset dataset = {.size = sizeof dataset, .load = load};

EW_PLUGIN(.kind = EW_KIND_DATASET, .name = "overlap",
          .summary = "One covariate, with regions that hold both arms, one arm or nobody",
          .vtable = &dataset, EW_OPTIONS(overlap_settings, options))
