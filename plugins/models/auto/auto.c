/* A model made of other models. Cross-validation on the observed outcomes gives each member a
 * weight, those with any are fitted to all the rows, and each supplies a share of the draws.
 * The estimate is their weighted average, and where they disagree the interval is wider. */
#include "archive.h"
#include "calibration.h"
#include "learners.h"
#include "validation.h"

#include <elsewise/sdk/narrowing.h>
#include <elsewise/sdk/random.h>

static const ew_option options[] = {
    {"members", EW_MODELS(settings, members),
     .help = "The models to combine, in place of the defaults; each must suit the data"},
    {"arm_defaults", EW_MODELS(settings, arm_defaults), .fallback = "[splines, gp]",
     .help = "Members when the treatment is an arm; any that do not suit the data are skipped"},
    {"amount_defaults", EW_MODELS(settings, amount_defaults),
     .fallback = "[two_part, {use: two_part, with: {base: [gp]}}]",
     .help = "Members that join those for a skewed outcome that is never negative, such as a cost"},
    {"skewed_defaults", EW_MODELS(settings, skewed_defaults),
     .fallback = "[{use: splines, with: {link: log}}, {use: gp, with: {link: log}}]",
     .help = "The same for a count, or a skewed outcome that is sometimes negative"},
    {"reserve_defaults", EW_MODELS(settings, reserve_defaults), .fallback = "[tarnet, linear]",
     .help = "The same for images, or if none of the others suits the data"},
    {"bundle_defaults", EW_MODELS(settings, bundle_defaults), .fallback = "[fohl, linear]",
     .help = "Members when the treatment is a bundle"},
    {"dose_learner", EW_MODELS(settings, dose_learner), .fallback = "[doselearner]",
     .help = "The model that takes the members' place when the treatment is a dose"},
    {"instrument_learner", EW_MODELS(settings, instrument_learner), .fallback = "[ivlearner]",
     .help = "The same in a study with an instrument"},
    {"pilot", EW_MODELS(settings, pilot),
     .fallback = "[{use: splines, with: {chains: 4, burn_in: 30, kept: 10, effort: 1, terms: 20, "
                 "propensity: []}}]",
     .help =
         "A quick model that finds uneven or long-tailed noise; [] leaves the rows as they are"},
    {"propensity", EW_MODELS(settings, propensity),
     .fallback = "[{use: splines, with: {chains: 4, burn_in: 40, kept: 6, effort: 1, terms: 20}}]",
     .help = "A model whose propensities become features of the default members; [] for none"},
    {"folds", EW_INTEGER(settings, folds), .fallback = "4", .low = 2, .high = 100,
     .help = "Parts that the rows are cut into for cross-validation"},
    {"held_out", EW_INTEGER(settings, held_out), .fallback = "800", .low = 1, .high = 1e12,
     .help = "No more folds are run once this many rows are held out, or half for two members"},
};

static ew_status validate(const ew_host *host, const void *chosen, const ew_schema *schema) {
    member_list members;
    return list_members(host, chosen, schema, NULL, &members);
}

typedef struct {
    ensemble *pool;
    const member_rows *rows;
    uint64_t seed;
} refit;

static ew_status fit_member(const ew_host *host, void *context, int64_t member) {
    const refit *job = context;
    const member_list *members = &job->pool->members;
    if (members->weights[member] == 0)
        return EW_OK;
    return ew_models(host)->fit(host, members->models[member],
                                rows_for_member(job->rows, members, member),
                                ew_seed_part(job->seed, member), &job->pool->fits[member]);
}

static ew_status fit(const ew_host *host, const void *given, const ew_rows *narrow, uint64_t seed,
                     void **state) {
    const settings *chosen = given;
    ensemble *pool = EW_NEW(host, ensemble, 1);
    if (!pool)
        return EW_FAILED;
    ew_rows wide;
    const ew_rows *rows = &wide;
    EW_TRY(
        fit_features(host, find_propensity(chosen), narrow, ew_seed_part(seed, 3), &pool->added));
    EW_TRY(add_features(host, &pool->added, narrow, &wide));
    pool->schema = rows->schema;
    member_list *members = &pool->members;
    EW_TRY(list_members(host, chosen, rows->schema, rows, members));

    member_rows both = {.given = rows};
    EW_TRY(make_robust_rows(host, find_pilot(chosen, rows->schema), rows, members->multiply,
                            ew_seed_part(seed, 2), &pool->noise, &both.robust));
    EW_TRY(cross_validate(host, &both, chosen->folds,
                          rows->clusters ? rows->count : chosen->held_out, ew_seed_part(seed, 0),
                          members));
    EW_TRY(host->parallel(host, members->count, fit_member,
                          &(refit){pool, &both, ew_seed_part(seed, 1)}));
    EW_TRY(calibrate(host, rows, seed, pool));
    record_weights(host, members);
    if (has_effects(rows->schema))
        host->record(host, "variation in effects", "share kept", members->variation);
    if (pool->added.fit)
        host->release(host, wide.covariates);
    *state = pool;
    return EW_OK;
}

static ew_status predict(const ew_host *host, const void *state, const ew_query *query,
                         const ew_draws *draws) {
    const ensemble *pool = state;
    ew_rows wide;
    ew_query asked = *query;
    asked.rows = &wide;
    EW_TRY(add_features(host, &pool->added, query->rows, &wide));
    EW_TRY(predict_pooled(host, pool, &asked, draws));
    if (pool->added.fit)
        host->release(host, wide.covariates);
    return EW_OK;
}

static const ew_model plain = {
    .fit = fit, .predict = predict, .save = save_ensemble, .load = load_ensemble};

/* Members that the user lists may expect the file's own features. */
static ew_status fit_narrowed(const ew_host *host, const void *given, const ew_rows *rows,
                              uint64_t seed, void **state) {
    const settings *chosen = given;
    return ew_narrowed_fit(host, &plain, chosen->members.count == 0, given, rows, seed, state);
}

static ew_status load_narrowed(const ew_host *host, const void *given, const ew_schema *schema,
                               const ew_archive *archive, void **state) {
    return ew_narrowed_load(host, &plain, given, schema, archive, state);
}

static const ew_model pooled = {.fit = fit_narrowed,
                                .predict = ew_narrowed_predict,
                                .save = ew_narrowed_save,
                                .load = load_narrowed,
                                .validate = validate};

static ew_status fit_any(const ew_host *host, const void *chosen, const ew_rows *rows,
                         uint64_t seed, void **state) {
    return routed_fit(host, &pooled, chosen, rows, seed, state);
}

static ew_status load_any(const ew_host *host, const void *chosen, const ew_schema *schema,
                          const ew_archive *archive, void **state) {
    return routed_load(host, &pooled, chosen, schema, archive, state);
}

static ew_status validate_any(const ew_host *host, const void *chosen, const ew_schema *schema) {
    return routed_validate(host, &pooled, chosen, schema);
}

static const ew_model model = {
    .size = sizeof(ew_model),
    .abilities = EW_MODEL_TWO_ARMS | EW_MODEL_MANY_ARMS | EW_MODEL_BUNDLES | EW_MODEL_NO_TREATMENT |
                 EW_MODEL_CONTINUOUS_OUTCOME | EW_MODEL_BINARY_OUTCOME | EW_MODEL_DRAWS |
                 EW_MODEL_FACTUAL | EW_MODEL_WEIGHTS | EW_MODEL_CLUSTERS | EW_MODEL_DOSES |
                 EW_MODEL_INSTRUMENTS,
    .fit = fit_any,
    .predict = routed_predict,
    .save = routed_save,
    .load = load_any,
    .validate = validate_any,
    .doubt = routed_doubt,
};

EW_PLUGIN(.kind = EW_KIND_MODEL, .name = "auto",
          .summary = "Several models, weighted by cross-validation, with their draws pooled",
          .vtable = &model, EW_OPTIONS(settings, options))
