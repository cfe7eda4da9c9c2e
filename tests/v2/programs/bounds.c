/* An estimator on the rest of the new SDK and of ew_output: the mean effect in a regression for
 * each arm, and how low a hidden confounder could make it. */
#include <elsewise/estimator.h>
#include <elsewise/sdk/decision.h>
#include <elsewise/sdk/fits.h>
#include <elsewise/sdk/linear.h>
#include <elsewise/sdk/memory.h>
#include <elsewise/sdk/rows.h>
#include <elsewise/sdk/statistics.h>
#include <math.h>

typedef struct {
    ew_components propensity;
    ew_texts cost;
} settings;

static const ew_option options[] = {
    {"propensity", EW_MODELS(settings, propensity), .fallback = "[linear]", .help = "A model"},
    {"cost", EW_TEXTS(settings, cost), .fallback = "1", .help = "Of the treatment"},
};

static ew_status regress(const ew_host *host, const ew_rows *rows, const ew_draws *draws) {
    void *state;
    EW_TRY(ew_linear_fit(host, (ew_linear_shape){EW_LINEAR_BY_ARM, 0, 1e-3}, rows, &state));
    int32_t *arms = EW_NEW(host, int32_t, 2 * rows->count);
    if (!arms)
        return EW_FAILED;
    for (int64_t i = 0; i < rows->count; i++)
        arms[2 * i + 1] = 1;
    const ew_rows people = ew_rows_covariates(rows);
    const ew_query query = {sizeof query, .rows = &people, .asked = 2, .treatments = arms,
                            .draws = 1};
    return ew_linear_predict(host, state, &query, draws);
}

static ew_status show(const ew_host *host, const ew_output *output, ew_sample_mean effect,
                      double lowest, double share) {
    const ew_estimate mean = {sizeof mean,          .quantity = "effect",  .treatment = "1",
                              .value = effect.mean, .standard_error = NAN, .low = NAN,
                              .high = NAN};
    EW_TRY(output->estimate(output, &mean));
    const ew_series series[] = {{sizeof *series, EW_MARK_LINKED_DOTS, "effect", 2,
                                 .x = (const double[]){1, 2},
                                 .y = (const double[]){effect.mean, lowest}}};
    const ew_plot plot = {sizeof plot, EW_PLOT_CHART, .title = "The lowest effect by gamma",
                          EW_SERIES(series)};
    EW_TRY(output->plot(output, &plot));
    const ew_frame_column columns[] = {{"lowest", .numbers = &lowest},
                                       {"share", .numbers = &share}};
    EW_TRY(output->table(output, "lowest",
                         &(ew_frame){sizeof(ew_frame), sizeof *columns, 1, 2, columns}));
    const char *json = ew_format(host, "{\"bounded_rows\": %lld}", (long long)effect.count);
    return json ? output->annotate(output, json) : EW_FAILED;
}

static ew_status estimate(const ew_host *host, const void *given, const ew_question *question,
                          const ew_output *output) {
    const settings *chosen = given;
    const ew_rows *rows = question->rows;
    const int64_t count = rows->count;
    double *means = EW_NEW(host, double, 7 * count);
    if (!means)
        return EW_FAILED;
    double *noise = means + 2 * count, *chances = noise + 2 * count, *effects = chances + 2 * count;
    const double *costs;
    const ew_propensity *propensity;
    EW_TRY(ew_read_costs(host, rows->schema, "cost", chosen->cost, &costs));
    EW_TRY(regress(host, rows, &(ew_draws){sizeof(ew_draws), .mean = means, .noise = noise}));
    EW_TRY(ew_propensity_fit(host, chosen->propensity.items[0], rows, question->seed, &propensity));
    EW_TRY(ew_propensity_predict(host, propensity, rows, chances));

    double lowest = 0, treated = 0;
    for (int64_t i = 0; i < count; i++) {
        double low[2], high[2];
        for (int64_t arm = 0, at = 2 * i; arm < 2; arm++, at++)
            ew_outcome_bounds(rows->schema, (ew_arm_outcome){means[at], noise[at], chances[at]}, 2,
                              &low[arm], &high[arm]);
        effects[i] = means[2 * i + 1] - means[2 * i];
        lowest += low[1] - high[0];
        treated += (double)ew_best_arm(rows->schema, means + 2 * i, costs, 2);
    }
    return show(host, output, ew_mean_of(effects, count), lowest / count, treated / count);
}

static ew_status validate(const ew_host *host, const void *given, const ew_data *data) {
    (void)given;
    const ew_schema *schema = data->train->rows->schema;
    const int served = schema->treatment_kind == EW_TREATMENT_ARMS && schema->treatment_count == 2;
    return served ? EW_OK : EW_REFUSE(host, "it serves two arms");
}

static const ew_estimator vtable = {sizeof vtable, EW_ESTIMATOR_WEIGHTS, estimate, validate};

EW_PLUGIN(.kind = EW_KIND_ESTIMATOR, .name = "bounds", .summary = "An effect and its lower bound",
          .vtable = &vtable, EW_OPTIONS(settings, options))
