/* A plugin of the kind in BROKEN_KIND, which conforms but for the fault in BROKEN_FAULT. */
#include <elsewise/sdk/builder.h>

#include <elsewise/policy.h>
#include <elsewise/sampler.h>
#include <math.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static bool is_set(const char *variable, const char *value) {
    const char *setting = getenv(variable);
    return setting && strcmp(setting, value) == 0;
}

static bool has(const char *fault) {
    return is_set("BROKEN_FAULT", fault);
}

static atomic_long calls;

typedef struct {
    int64_t parts;
    double shift;
} settings;

typedef struct {
    double level[2];
    const double *outcomes;
} state;

static double latest_level;

static ew_status note_thread(const ew_host *host, void *context, int64_t index) {
    (void)host, (void)index;
    usleep(20000);
    *(atomic_bool *)context |= gettid() != getpid();
    return EW_OK;
}

static ew_status misbehave(const ew_host *host, const ew_rows *rows) {
    if (has("crash"))
        abort();
    if (has("exit"))
        _exit(0);
    while (has("hang"))
        pause();
    if (has("print"))
        puts("fitting");
    if (has("change rows"))
        *(float *)rows->covariates = 0;
    if (has("no bundles") && rows->schema->treatment_kind == EW_TREATMENT_BUNDLE)
        return EW_FAIL(host, "bundles are too much");
    return has("silent") ? EW_FAILED : EW_OK;
}

static double mean_outcome(const ew_rows *rows) {
    const int64_t width = rows->schema->feature_count;
    double mean = 0;
    for (int64_t i = 0; i < rows->count; i++)
        mean += rows->outcomes[i] / rows->count;
    if ((has("no features") && width == 0) ||
        (has("constant columns") && rows->covariates[0] == rows->covariates[width]) ||
        (has("constant outcome") && rows->outcomes[0] == rows->outcomes[1]))
        return NAN;
    return mean;
}

static ew_status fit(const ew_host *host, const void *chosen, const ew_rows *rows, uint64_t seed,
                     void **result) {
    (void)seed;
    EW_TRY(misbehave(host, rows));
    state *model = *result = EW_NEW(host, state, 1);
    if (!model && has("unchecked allocation"))
        abort();
    if (!model)
        return EW_FAILED;
    atomic_bool threaded = false;
    if (has("threads"))
        EW_TRY(host->parallel(host, 3, note_thread, &threaded));
    const int64_t parts = ((const settings *)chosen)->parts;
    model->level[0] = latest_level = mean_outcome(rows) + threaded;
    model->level[1] = has("low bound") ? 1.0 / (parts - 1) : has("unrepeatable") ? ++calls : 0.5;
    model->outcomes = rows->outcomes;
    if (has("swallowed allocation") && !EW_NEW(host, double, 1))
        model->level[1] = 0;
    return EW_OK;
}

static double level_of(const state *model, const ew_rows *rows, int64_t row) {
    return (has("static state") ? latest_level : model->level[0]) + model->level[1] +
           (has("keep rows") ? model->outcomes[0] : 0) + (has("row order") ? row : 0) +
           (has("batch size") ? rows->count : 0) + (has("nan") && row == 3 ? NAN : 0);
}

static ew_status predict(const ew_host *host, const void *model, const ew_query *query,
                         const ew_draws *draws) {
    (void)host;
    const ew_rows *rows = query->rows;
    const bool binary = rows->schema->outcome_kind == EW_OUTCOME_BINARY && !has("probability");
    const int64_t width = query->asked * query->draws;
    for (int64_t i = 0; i < rows->count * width; i++) {
        const int64_t draw = has("same draws") ? 0 : i % (has("unpaired") ? width : query->draws);
        const double mean = level_of(model, rows, i / width) + 0.1 * draw;
        draws->mean[i] = (has("accumulate") ? draws->mean[i] : 0) + (binary ? tanh(mean) : mean);
        if (!has("no noise"))
            draws->noise[i] = 1;
    }
    if (has("overrun"))
        draws->mean[rows->count * width] = 0;
    if (has("underrun"))
        draws->noise[-1] = 0;
    if (has("change query"))
        *(float *)rows->covariates += 1;
    return EW_OK;
}

static ew_status save(const ew_host *host, const void *model, const ew_archive *archive) {
    (void)host;
    const double *level = ((const state *)model)->level;
    const double rounded[] = {round(level[0] * 1e9) / 1e9, level[1]};
    const ew_status status =
        archive->write(archive, "level", EW_F64, 2, has("lossy save") ? rounded : level);
    return has("unchecked write") ? EW_OK : status;
}

static ew_status load(const ew_host *host, const void *chosen, const ew_schema *schema,
                      const ew_archive *archive, void **result) {
    (void)chosen, (void)schema;
    state *model = *result = EW_NEW(host, state, 1);
    if (!model)
        return EW_FAILED;
    if (has("trust size") && archive->count(archive, "level") == 1)
        abort();
    const ew_status status = archive->read(archive, "level", EW_F64, 2, model->level);
    return has("unchecked read") ? EW_OK : status;
}

static const ew_model model = {
    .size = sizeof model,
    .abilities = EW_MODEL_TWO_ARMS | EW_MODEL_BUNDLES | EW_MODEL_CONTINUOUS_OUTCOME |
                 EW_MODEL_BINARY_OUTCOME | EW_MODEL_DRAWS,
    .fit = fit,
    .predict = predict,
    .save = save,
    .load = load,
};

/* The sampler ignores its model, and so shares the faults above. */

static int64_t draw_count(const void *chosen, uint32_t abilities) {
    (void)chosen, (void)abilities;
    return 4;
}

static ew_status fit_sampler(const ew_host *host, const void *chosen, const ew_component *unused,
                             const ew_rows *rows, uint64_t seed, void **result) {
    (void)unused;
    return fit(host, chosen, rows, seed, result);
}

static ew_status load_sampler(const ew_host *host, const void *chosen, const ew_component *unused,
                              const ew_schema *schema, const ew_archive *archive, void **result) {
    (void)unused;
    return load(host, chosen, schema, archive, result);
}

static const ew_sampler sampler = {sizeof sampler, 0,    draw_count,          fit_sampler,
                                   predict,        save, .load = load_sampler};

static ew_status score(const ew_host *host, const void *chosen, const void *unused,
                       const ew_evidence *evidence, double *scores) {
    (void)host, (void)chosen, (void)unused;
    for (int64_t row = 0; row < evidence->rows->count + has("overrun"); row++)
        scores[row] = level_of(&(state){.outcomes = scores}, evidence->rows, row);
    if (has("change query"))
        evidence->draws->mean[0] += 1;
    return EW_OK;
}

static const ew_policy policy = {.size = sizeof policy, .reason = "no reason", .score = score};

static ew_status load_data(const ew_host *host, const void *chosen, const ew_replicate *replicate,
                           const ew_data **data) {
    (void)chosen;
    ew_schema *schema;
    ew_feature *features;
    ew_split_builder train;
    EW_TRY(ew_schema_new(host, 1, EW_TREATMENT_ARMS, 2, &schema, &features));
    EW_TRY(ew_split_new(host, schema, 4, 0, &train));
    features->kind = EW_FEATURE_FLAG;
    train.covariates[0] = has("wrong flag") ? 2 : 1;
    train.outcomes[0] = has("nan") ? NAN : has("unrepeatable") ? ++calls : 1;
    train.outcomes[1] = (double)replicate->seed;
    *data = ew_data_new(host, train.split, NULL);
    if (!*data && has("unchecked allocation"))
        abort();
    return *data ? EW_OK : EW_FAILED;
}

static const ew_dataset dataset = {.size = sizeof dataset, .load = load_data};

static void break_options(ew_option *parts) {
    parts->help = has("no help") ? NULL : parts->help;
    parts->name = has("same name") ? "shift" : parts->name;
    parts->offset = has("offset") ? 4096 : has("same member") ? offsetof(settings, shift) : 0;
    parts->fallback = has("default") ? "9" : has("no default") ? NULL : parts->fallback;
    parts->presets = has("preset") ? "paper: 2" : NULL;
}

__attribute__((visibility("default"))) const ew_plugin *elsewise_plugin(void);

const ew_plugin *elsewise_plugin(void) {
    static ew_option options[] = {
        {"parts", EW_INTEGER(settings, parts), .fallback = "2", .low = 1, .high = 8,
         .help = "Parts"},
        {"shift", EW_REAL(settings, shift), .help = "Unused"},
    };
    static ew_plugin plugin = {
        .size = sizeof plugin, .name = "broken", EW_OPTIONS(settings, options)};
    const void *const vtables[] = {NULL, &dataset, &model, &sampler, &policy};
    if (has("crash on load"))
        abort();
    break_options(options);
    plugin.abi_version = has("future") ? EW_ABI_VERSION + 6 : has("past") ? 2 : EW_ABI_VERSION;
    plugin.summary = has("no summary") ? NULL : "Broken on demand";
    plugin.kind = is_set("BROKEN_KIND", "dataset")   ? EW_KIND_DATASET
                  : is_set("BROKEN_KIND", "sampler") ? EW_KIND_SAMPLER
                  : is_set("BROKEN_KIND", "policy")  ? EW_KIND_POLICY
                                                     : EW_KIND_MODEL;
    plugin.vtable = vtables[plugin.kind];
    return &plugin;
}
