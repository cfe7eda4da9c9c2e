/* What the X-, R- and DR-learners share. Each arm's outcome is regressed on the covariates, and a
 * learner then says what to regress for each arm's effect against the control. */
#ifndef META_LEARNER_H
#define META_LEARNER_H

#include <elsewise/model.h>

typedef struct {
    ew_components base, final, propensity;
    int64_t folds;
    double clip;
} ew_learner_settings;

// clang-format off
#define EW_LEARNER_OPTIONS                                                                         \
    {"base", EW_MODELS(ew_learner_settings, base), .fallback = "[boosting]",                       \
     .help = "The model that does the regressions"},                                               \
    {"final", EW_MODELS(ew_learner_settings, final),                                               \
     .help = "The model for the regressions of effects, if not the base"},                         \
    {"propensity", EW_MODELS(ew_learner_settings, propensity), .fallback = "[linear]",             \
     .help = "The model of each arm's chance"}

#define EW_CROSS_FITTING_OPTIONS                                                                   \
    {"folds", EW_INTEGER(ew_learner_settings, folds), .fallback = "5", .low = 2, .high = 100,      \
     .help = "Parts that the rows are cut into for cross-fitting"},                                \
    {"clip", EW_REAL(ew_learner_settings, clip), .fallback = "0.02", .low = 1e-6, .high = 0.5,     \
     .help = "The least chance that any arm is taken to have"}
// clang-format on

/* One training row, as the effect of one arm sees it. Pairs are (control, that arm). */
typedef struct {
    double outcome;
    int is[2];            /* whether the row had each; it may have had a third */
    double expected[2];   /* the first stage's outcomes */
    double propensity[2]; /* if the learner is cross-fitted */
} ew_learner_row;

typedef struct {
    double value, weight;
} ew_target;

typedef struct {
    const char *name;

    /* If set, the first stage is not cross-fitted. The controls and the arm's own rows each get a
     * regression of the effect, and the two are mixed by the propensity. */
    int by_arm;

    ew_target (*target)(const ew_learner_row *row);
} ew_learner_design;

ew_status ew_learner_validate(const ew_host *host, const ew_learner_design *design,
                              const void *settings, const ew_schema *schema);
ew_status ew_learner_fit(const ew_host *host, const ew_learner_design *design, const void *settings,
                         const ew_rows *rows, uint64_t seed, void **state);
ew_status ew_learner_predict(const ew_host *host, const void *state, const ew_query *query,
                             const ew_draws *draws);
ew_status ew_learner_save(const ew_host *host, const void *state, const ew_archive *archive);
ew_status ew_learner_load(const ew_host *host, const ew_learner_design *design,
                          const void *settings, const ew_schema *schema, const ew_archive *archive,
                          void **state);

/* Defines `model`. It gives no draws: the last stage's would leave out the first stage's doubt. */
#define EW_LEARNER_MODEL(design)                                                                   \
    static ew_status validate(const ew_host *host, const void *settings,                           \
                              const ew_schema *schema) {                                           \
        return ew_learner_validate(host, &(design), settings, schema);                             \
    }                                                                                              \
    static ew_status fit(const ew_host *host, const void *settings, const ew_rows *rows,           \
                         uint64_t seed, void **state) {                                            \
        return ew_learner_fit(host, &(design), settings, rows, seed, state);                       \
    }                                                                                              \
    static ew_status load(const ew_host *host, const void *settings, const ew_schema *schema,      \
                          const ew_archive *archive, void **state) {                               \
        return ew_learner_load(host, &(design), settings, schema, archive, state);                 \
    }                                                                                              \
    static const ew_model model = {.size = sizeof(ew_model),                                       \
                                   .abilities = EW_MODEL_TWO_ARMS | EW_MODEL_MANY_ARMS |           \
                                                EW_MODEL_CONTINUOUS_OUTCOME |                      \
                                                EW_MODEL_BINARY_OUTCOME | EW_MODEL_WEIGHTS,        \
                                   .fit = fit,                                                     \
                                   .predict = ew_learner_predict,                                  \
                                   .save = ew_learner_save,                                        \
                                   .load = load,                                                   \
                                   .validate = validate}

#endif
