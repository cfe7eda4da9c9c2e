/* One linear or logistic regression for each arm ("OLS-2"), lightly ridged. A bundle gets one
 * regression in which every flag has an intercept and slopes of its own. */
#include <elsewise/sdk/linear.h>

typedef struct {
    double penalty;
} settings;

static const ew_option options[] = {
    {"penalty", EW_REAL(settings, penalty), .fallback = "1", .low = 1e-6, .high = 1e6,
     .help = "Ridge penalty on the standardised covariates"},
};

/* Past this many slopes a bundle's regression is slow and mostly noise, so flags get none. */
enum { MOST_SLOPES = 2000 };

static ew_linear_shape shape_of(const settings *chosen, const ew_schema *schema) {
    const int wide = schema->feature_count * schema->treatment_count > MOST_SLOPES;
    return (ew_linear_shape){.form = schema->treatment_kind == EW_TREATMENT_ARMS ? EW_LINEAR_BY_ARM
                                     : wide ? EW_LINEAR_ADDITIVE
                                            : EW_LINEAR_INTERACTED,
                             .logistic = schema->outcome_kind == EW_OUTCOME_BINARY,
                             .penalty = chosen->penalty};
}

static ew_status fit(const ew_host *host, const void *chosen, const ew_rows *rows, uint64_t seed,
                     void **state) {
    (void)seed;
    const ew_linear_shape shape = shape_of(chosen, rows->schema);
    if (shape.form == EW_LINEAR_ADDITIVE)
        ew_log(host, EW_LOG_NOTE,
               "linear: with so many flags and covariates, effects are taken to be the same for "
               "everyone");
    return ew_linear_fit(host, shape, rows, state);
}

static ew_status load(const ew_host *host, const void *chosen, const ew_schema *schema,
                      const ew_archive *archive, void **state) {
    return ew_linear_load(host, shape_of(chosen, schema), schema, archive, state);
}

static const ew_model model = {
    .size = sizeof model,
    .abilities = EW_MODEL_TWO_ARMS | EW_MODEL_MANY_ARMS | EW_MODEL_BUNDLES | EW_MODEL_NO_TREATMENT |
                 EW_MODEL_CONTINUOUS_OUTCOME | EW_MODEL_BINARY_OUTCOME | EW_MODEL_DRAWS |
                 EW_MODEL_WEIGHTS | EW_MODEL_CLUSTERS,
    .fit = fit,
    .predict = ew_linear_predict,
    .save = ew_linear_save,
    .load = load,
};

EW_PLUGIN(.kind = EW_KIND_MODEL, .name = "linear",
          .summary = "A linear or logistic regression for each arm", .vtable = &model,
          EW_OPTIONS(settings, options))
