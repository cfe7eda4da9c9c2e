/* The regularised fit helps where the outcome saturates in the confounders' terms. */
#include "support.h"

#include <elsewise/sdk/builder.h>
#include <elsewise/sdk/random.h>
#include <elsewise/sdk/rows.h>
#include <math.h>

enum { ROWS = 4000, FLAGS = 12, CONFOUNDERS = 2, MOST_ARRAYS = 16 };

/* y = curve(s.z), where the flags give the slopes s, and one confounder has a noisy covariate. */
static const ew_rows *curved_world(double (*curve)(double), int64_t count, uint64_t seed) {
    ew_schema *schema;
    ew_feature *features;
    ew_split_builder built;
    cr_assert(!ew_schema_new(test_host(), 1, EW_TREATMENT_BUNDLE, FLAGS, &schema, &features));
    cr_assert(!ew_split_new(test_host(), schema, count, 0, &built));
    ew_random random = ew_random_from(seed);
    double loadings[FLAGS][CONFOUNDERS];
    for (int k = 0; k < FLAGS; k++)
        for (int j = 0; j < CONFOUNDERS; j++)
            loadings[k][j] = ew_random_normal(&random);
    for (int64_t row = 0; row < count; row++) {
        double z[CONFOUNDERS], sum = 0;
        for (int j = 0; j < CONFOUNDERS; j++)
            z[j] = ew_random_normal(&random);
        for (int k = 0; k < FLAGS; k++) {
            const double score = loadings[k][0] * z[0] + loadings[k][1] * z[1];
            const int flag = ew_random_uniform(&random) < 1 / (1 + exp(-1.5 * score));
            built.treatments[row * FLAGS + k] = flag;
            sum += flag * (score / 4 + 0.1 * (z[0] + z[1]));
        }
        built.covariates[row] = (float)(z[0] + 0.3 * ew_random_normal(&random));
        built.outcomes[row] = curve(sum) + 0.1 * ew_random_normal(&random);
    }
    return built.rows;
}

typedef struct {
    const char *name;
    int64_t count;
    size_t bytes;
    void *values;
} array;

typedef struct {
    ew_archive archive;
    array *arrays;
} memory_archive;

/* The array of that name, or else the first free place. */
static array *find(const ew_archive *archive, const char *name) {
    array *arrays = ((const memory_archive *)archive)->arrays, *found = arrays;
    while (found->name && strcmp(found->name, name) != 0)
        cr_assert_lt(++found - arrays, MOST_ARRAYS);
    return found;
}

static ew_status write_array(const ew_archive *archive, const char *name, uint32_t type,
                             int64_t count, const void *values) {
    cr_assert(type == EW_F32 || type == EW_F64 || type == EW_I64);
    const size_t bytes = count * (type == EW_F32 ? 4 : 8);
    *find(archive, name) = (array){text("%s", name), count, bytes,
                                   memcpy(EW_NEW(test_host(), char, bytes), values, bytes)};
    return EW_OK;
}

static int64_t count_array(const ew_archive *archive, const char *name) {
    const array *found = find(archive, name);
    return found->name ? found->count : -1;
}

static ew_status read_array(const ew_archive *archive, const char *name, uint32_t type,
                            int64_t count, void *values) {
    (void)type;
    cr_assert_eq(count_array(archive, name), count);
    memcpy(values, find(archive, name)->values, find(archive, name)->bytes);
    return EW_OK;
}

static double predict_first(const ew_model *vtable, const void *state, const ew_rows *rows) {
    static const int32_t bundle[FLAGS] = {1, 0, 1, 1};
    const ew_rows first = ew_rows_slice(rows, 0, 1);
    double mean = 0, noise = 0;
    const ew_query query = {sizeof query, .rows = &first, .asked = 1, .treatments = bundle,
                            .draws = 1};
    cr_assert(!vtable->predict(test_host(), state, &query,
                               &(ew_draws){sizeof(ew_draws), .mean = &mean, .noise = &noise}));
    return mean;
}

/* Also asserts that the fit is nonlinear, and predicts the same once saved and loaded. */
static int64_t fit_is_wary(const ew_rows *rows) {
    const ew_component *model =
        component("fohl", "{epochs: 40, width: 16, count_latent: off, latent: 2}");
    const ew_model *vtable = plugin_of(model)->vtable;
    const memory_archive saved = {
        {sizeof(ew_archive), .write = write_array, .count = count_array, .read = read_array},
        EW_NEW(test_host(), array, MOST_ARRAYS)};
    void *fitted, *loaded;
    cr_assert(!vtable->fit(test_host(), settings_of(model), rows, 1, &fitted));
    cr_assert(!vtable->save(test_host(), fitted, &saved.archive));
    cr_assert(
        !vtable->load(test_host(), settings_of(model), rows->schema, &saved.archive, &loaded));
    cr_assert_eq(predict_first(vtable, loaded, rows), predict_first(vtable, fitted, rows));

    enum { LATENT, NONLINEAR, WARY, STRUCTURE };
    int64_t structure[STRUCTURE];
    read_array(&saved.archive, "structure", EW_I64, STRUCTURE, structure);
    cr_assert(structure[NONLINEAR]);
    return structure[WARY];
}

/* Validation prefers it in most such worlds, and not in all. */
Test(wary_fit, is_chosen_for_a_saturating_outcome_and_reloads) {
    int64_t chosen = 0;
    for (uint64_t seed = 1; !chosen && seed <= 4; seed++)
        chosen = fit_is_wary(curved_world(tanh, ROWS, seed));
    cr_assert(chosen);
}

static double parabola(double x) {
    return x * x / 2;
}

Test(wary_fit, is_passed_over_for_an_outcome_that_keeps_growing) {
    cr_assert_not(fit_is_wary(curved_world(parabola, ROWS / 2, 1)));
}
